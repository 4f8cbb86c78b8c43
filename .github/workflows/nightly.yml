name: nightly

# No pull_request trigger: a self-hosted runner must not run a stranger's code.
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      budget:
        description: Seconds of search in the main environment
        default: "3600"
      seed:
        description: Repeat the search of this seed (empty for a fresh one)
        default: ""

permissions:
  contents: read

# Two runs at once would each save a database that lacks the other's findings.
concurrency:
  group: nightly

jobs:
  gpu:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 420
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Restore the example database
        id: examples
        uses: actions/cache/restore@v5
        with:
          path: .maskcheck/examples
          key: examples-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: examples-
      - run: make nightly
        timeout-minutes: 400
        env:
          BUDGET: ${{ inputs.budget || '3600' }}
          SEED: ${{ inputs.seed }}
      # A night that fails is the one with cases worth keeping.
      - name: Save the example database
        if: always() && steps.examples.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: .maskcheck/examples
          key: ${{ steps.examples.outputs.cache-primary-key }}
      - name: Show the summary
        if: always() && hashFiles('reports/latest/nightly/summary.md') != ''
        run: cat reports/latest/nightly/summary.md >>"$GITHUB_STEP_SUMMARY"
      - name: Upload the reports and the new cases
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: nightly-${{ github.run_attempt }}
          path: reports/latest/nightly
