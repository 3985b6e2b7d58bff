# Include this in .gitlab-ci.yml, set the runner's tags and the store, and add a pipeline schedule.
variables:
  NIGHTLY_ACCEPT:
    value: "false"
    options: ["false", "true"]
    description: Accept a change, and begin a new baseline with this run

fp16bench:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  resource_group: fp16bench
  # A retry is in the same pipeline, so it goes on where a pre-empted runner stopped.
  retry:
    max: 2
    when: [runner_system_failure, stuck_or_timeout_failure, job_execution_timeout]
  variables:
    # It must outlast a runner, and be shared by all that have these tags.
    NIGHTLY_STORE: /var/lib/fp16bench
    NIGHTLY_CASES: --suite quick
    NIGHTLY_OPTIONS: --backend cuda
    NIGHTLY_NAME: $CI_PIPELINE_ID
    NIGHTLY_PUBLISH: nightly-report
  script:
    - scripts/run --version
    - scripts/scheduled/nightly
  artifacts:
    when: always
    paths: [nightly-report]
    reports:
      junit: nightly-report/compare.xml
