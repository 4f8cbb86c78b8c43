name: maskcheck
description: Checks the code between logits and a token, and gives the smallest input that breaks it.

inputs:
  contract:
    description: What the code must do, such as keep-mask. `maskcheck list` shows them all.
    required: true
  target:
    description: The code to check, such as mysampler:keep_mask, or the name of a bundled target.
    required: true
  options:
    description: Further options of `maskcheck check`, quoted as in a shell. Nothing is expanded.
    default: ""
  extras:
    description: The extras of maskcheck to install, with commas between them, such as server.
    default: ""

outputs:
  report:
    description: The folder that holds the report, and the case of each finding.
    value: ${{ steps.check.outputs.report }}

# Inputs reach the scripts through the environment alone. Written into one, they would be run.
runs:
  using: composite
  steps:
    - name: Install maskcheck beside the code to check
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
      env:
        EXTRAS: ${{ inputs.extras }}
    - name: Check
      id: check
      shell: bash
      run: python "$GITHUB_ACTION_PATH/.github/check.py"
      env:
        CONTRACT: ${{ inputs.contract }}
        TARGET: ${{ inputs.target }}
        OPTIONS: ${{ inputs.options }}
    - name: Upload the report and the failing cases
      if: failure() && steps.check.outputs.report != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.check.outputs.report }}
        path: ${{ steps.check.outputs.report }}
        if-no-files-found: ignore
