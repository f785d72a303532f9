# Save as .github/workflows/model-comment.yml on the default branch. It comments where "Model report" may not.
# It can write, so never check out or run the fork's code here.
name: Model comment
on:
  workflow_run:
    workflows: [Model report]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

concurrency:
  group: model-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: OWNER/reportgen@TAG # the same as in "Model report"
