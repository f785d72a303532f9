# For predictions that CI makes. Save as .github/workflows/model-report.yml.
# A run on main keeps them as an artifact, and a request is compared with those of its base.
name: Model report
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
  schedule:
    - cron: "43 4 1 * *" # artifacts expire, by default after 90 days
  workflow_dispatch:

permissions:
  actions: read
  contents: read
  pull-requests: write

concurrency:
  group: model-report-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: python predict.py --output predictions.csv # your own steps
      - uses: OWNER/reportgen@TAG # the repository that you get reportgen from
        with:
          predictions: predictions.csv
