# For committed predictions. Save as .github/workflows/model-report.yml.
# To comment on requests from forks too, add github-fork-comment.yml.
name: Model report
on: [pull_request, merge_group]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: model-report-${{ github.ref }}
  cancel-in-progress: true

jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          lfs: false # true if the predictions are in Git LFS
      - uses: OWNER/reportgen@TAG # the repository that you get reportgen from
        with:
          predictions: predictions.csv
