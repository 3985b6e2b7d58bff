# Copy this to .github/workflows/, and set the runner's labels and the store.
name: fp16bench

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Begin a baseline with this run, the first time or to accept a change
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: fp16bench
  cancel-in-progress: false

env:
  # It must outlast a runner, and be shared by all that have these labels. A run by hand on
  # another branch must not move this one's baseline.
  NIGHTLY_STORE: /var/lib/fp16bench/${{ github.ref_name }}
  NIGHTLY_CASES: --suite quick
  NIGHTLY_OPTIONS: --backend cuda
  NIGHTLY_NAME: ${{ github.run_id }}
  NIGHTLY_ACCEPT: ${{ inputs.accept || false }}
  NIGHTLY_PUBLISH: nightly-report
  # Debugging information names the runner's folder, and another program is measured anew.
  CFLAGS: -O2

jobs:
  # If this runner is pre-empted, the next job goes on where it stopped.
  measure:
    runs-on: [self-hosted, linux, gpu]
    continue-on-error: true
    steps:
      - uses: actions/checkout@v4
        with:
          clean: false
      - name: Clean all but the libraries that set-up fetched, and build
        run: git clean -ffdxq -e /build/deps && scripts/run --version
      - name: Measure
        run: exec scripts/scheduled/nightly measure 1

  judge:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux, gpu]
    steps:
      - uses: actions/checkout@v4
        with:
          clean: false
      - name: Clean all but the libraries that set-up fetched, and build
        run: git clean -ffdxq -e /build/deps && scripts/run --version
      - name: Measure what is left, and compare with the baseline
        id: night
        run: exec scripts/scheduled/nightly
      # Where the checkout failed, the folder may still hold an earlier night's verdict.
      - name: Summarise
        if: ${{ !cancelled() && steps.night.outcome != 'skipped' }}
        run: cat "$NIGHTLY_PUBLISH/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Publish the report
        if: ${{ !cancelled() && steps.night.outcome != 'skipped' }}
        uses: actions/upload-artifact@v4
        with:
          name: fp16bench-${{ github.run_attempt }}
          path: ${{ env.NIGHTLY_PUBLISH }}
