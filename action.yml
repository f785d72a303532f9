name: reportgen
description: Compare a pull request's predictions with the base's, comment with the verdict, and stop a regression.

inputs:
  predictions:
    description: The file of one model's predictions, committed or made by an earlier step. Leave it out in the workflow_run workflow that comments for forks.
  gate:
    description: The rules that the model must meet, as options of `reportgen compare`. Empty for none.
    default: --fail-if-worse
  options:
    description: More options of `reportgen compare`, such as `--metric recall --by country`. These and `gate` come before those of reportgen.toml.
  baseline:
    description: A file of the base's predictions, where you fetch them yourself. An empty file fails the check.
  key:
    description: Tells apart several reports on one pull request.
    default: report
  token:
    description: The token that fetches the base and comments.
    default: ${{ github.token }}
  author:
    description: The login that the token posts as. Only a GitHub App's token needs it.

outputs:
  result:
    description: passed, failed, not-compared, or in a branch's run kept.
    value: ${{ steps.publish.outputs.result }}
  winner:
    description: base or proposed; empty where neither is clearly better.
    value: ${{ steps.publish.outputs.winner }}
  json:
    description: The path of the saved report.
    value: ${{ steps.prepare.outputs.json }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.prepare.outputs.html }}
  report-url:
    description: The address of the uploaded HTML report.
    value: ${{ steps.page.outputs.artifact-url }}
  comment-url:
    description: The address of the comment.
    value: ${{ steps.publish.outputs.comment-url }}

# Inputs reach the scripts only through the environment, and `python -I` imports nothing from the checkout.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install reportgen
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # This Python finds its own library only at the tool cache's usual path, which a container does not have.
        LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export LD_LIBRARY_PATH
        "$PYTHON" -I -m venv "$RUNNER_TEMP/reportgen-venv"
        python="$RUNNER_TEMP/reportgen-venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$RUNNER_TEMP/reportgen-venv/Scripts/python"; fi
        "$python" -I -m pip install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/reportgen/delivery/ci/constraints.txt" "$GITHUB_ACTION_PATH"
        printf 'python=%s\nlibraries=%s\n' "$python" "$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    # With `pattern`, unlike `name`, it is no error that the run handed over nothing.
    - if: github.event_name == 'workflow_run'
      uses: actions/download-artifact@v7
      with:
        pattern: reportgen-${{ inputs.key }}-handover
        merge-multiple: true
        path: ${{ runner.temp }}/reportgen-received/reportgen-${{ inputs.key }}
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - id: prepare
      name: Make the report
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PREDICTIONS: ${{ inputs.predictions }}
        BASELINE: ${{ inputs.baseline }}
        GATE: ${{ inputs.gate }}
        OPTIONS: ${{ inputs.options }}
        KEY: ${{ inputs.key }}
      run: |
        if [ "$GITHUB_EVENT_NAME" = workflow_run ]; then
          set -- --options "$OPTIONS" --received "$RUNNER_TEMP/reportgen-received"
        else
          set -- --options "$GATE $OPTIONS" ${BASELINE:+--base-file "$BASELINE"} -- ${PREDICTIONS:+"$PREDICTIONS"}
        fi
        "$PYTHON" -I -m reportgen ci prepare --folder "$RUNNER_TEMP/reportgen" --key "$KEY" "$@"

    # Later requests need this upload, so its failure fails the run.
    - if: steps.prepare.outputs.kept != ''
      uses: actions/upload-artifact@v7
      with:
        name: reportgen-${{ inputs.key }}-predictions
        path: ${{ steps.prepare.outputs.kept }}
        if-no-files-found: error
        include-hidden-files: true
        overwrite: true

    # A failed upload costs the comment only its link. `overwrite` goes by `name`, which must match the file's.
    - id: page
      if: steps.prepare.outputs.html != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: reportgen-${{ inputs.key }}.html
        path: ${{ steps.prepare.outputs.html }}
        archive: false
        overwrite: true

    - id: publish
      name: Comment, and apply the gate
      if: steps.prepare.outputs.prepared == 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        GITHUB_TOKEN: ${{ inputs.token }}
        KEY: ${{ inputs.key }}
        AUTHOR: ${{ inputs.author }}
        LINK: ${{ steps.page.outputs.artifact-url }}
      run: >-
        "$PYTHON" -I -m reportgen ci publish --folder "$RUNNER_TEMP/reportgen" --key "$KEY"
        ${LINK:+--link "$LINK"} ${AUTHOR:+--author "$AUTHOR"}

    # GitHub Enterprise Server and Gitea refuse this upload. A fork's run then has the gate and the summary only.
    - if: ${{ !cancelled() && steps.publish.outputs.handover != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: reportgen-${{ inputs.key }}-handover
        path: ${{ steps.publish.outputs.handover }}
        overwrite: true
        retention-days: 1
