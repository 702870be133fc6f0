name: quietclash
description: Finds what a pull request breaks when it merges cleanly with its base or with other open pull requests
branding:
  icon: git-merge
  color: blue

inputs:
  base:
    description: The branch to merge into. By default, the pull request's base, or else the default branch
    default: ''
  other-pull-requests:
    description: Also check against this many of the newest open pull requests with the same base
    default: '0'
  fail-on:
    description: The mildest verdict that fails the job (conflict, review or never)
    default: conflict
  tests:
    description: Which of the project's own tests to run (related, all or none)
    default: related
  deadline:
    description: Seconds after which whatever has not run is a skip
    default: '600'
  upload-sarif:
    description: Send the findings to code scanning, which needs the permission security-events write
    default: 'false'
  binary:
    description: An installed quietclash to use. By default, this action builds its own and caches it
    default: ''

outputs:
  verdict:
    description: clean, inconclusive, review, conflict or textual
    value: ${{ steps.check.outputs.verdict }}
  reports:
    description: The folder that holds report.json, report.md, report.html and report.sarif
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* build.rs src -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/quietclash-install
        key: quietclash-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path . --root "$RUNNER_TEMP/quietclash-install"
    # Saved now, since a job that the verdict fails would not save it at its end.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/quietclash-install
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
      env:
        QUIETCLASH_BIN: ${{ inputs.binary || format('{0}/quietclash-install/bin/quietclash', runner.temp) }}
        QUIETCLASH_DEADLINE: ${{ inputs.deadline }}
        BASE: ${{ inputs.base || github.base_ref || github.event.repository.default_branch }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        MOST_OTHERS: ${{ inputs.other-pull-requests }}
        FAIL_ON: ${{ inputs.fail-on }}
        TESTS: ${{ inputs.tests }}
        GH_TOKEN: ${{ github.token }}
    - if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.reports != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.reports }}/report.sarif
        category: quietclash
