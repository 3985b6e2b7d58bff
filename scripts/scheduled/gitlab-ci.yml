# Include this in .gitlab-ci.yml, set the runner's tags and the store, and add a pipeline schedule.
fp16bench:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  resource_group: fp16bench
  # A retry is in the same pipeline, so it goes on where a pre-empted runner stopped. It names no
  # causes, which differ between GitLab's releases; a night that failed fails again unmeasured.
  retry: 2
  variables:
    # It must outlast a runner, and be shared by all that have these tags. A run by hand on
    # another branch must not move this one's baseline.
    NIGHTLY_STORE: /var/lib/fp16bench/$CI_COMMIT_REF_SLUG
    NIGHTLY_CASES: --suite quick
    NIGHTLY_OPTIONS: --backend cuda
    NIGHTLY_NAME: $CI_PIPELINE_ID
    NIGHTLY_PUBLISH: nightly-report
    # Debugging information names the runner's folder, and another program is measured anew.
    CFLAGS: -O2
    # Keeps the libraries that set-up fetched, which for CUDA are gigabytes.
    GIT_CLEAN_FLAGS: -ffdx -e /build/deps
  script:
    - scripts/run --version
    - scripts/scheduled/nightly
  artifacts:
    when: always
    paths: [nightly-report]
    reports:
      junit: [nightly-report/compare.xml, nightly-report/drift/compare.xml]

# Start this by hand to begin a baseline: the first time, or to accept a change.
fp16bench-accept:
  extends: fp16bench
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
      when: manual
      # Otherwise every pipeline would wait for it.
      allow_failure: true
  variables:
    NIGHTLY_ACCEPT: "true"
