# Save as .github/workflows/weekly-check.yml. Every Monday it follows the model through its log, and mails the finding.
# The job fails if the model got worse. It keeps nothing between runs, since the log is the history.
name: Weekly check
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  # The repository that you get reportgen from. Never the bare name: that is another project.
  REPORTGEN: git+https://HOST/OWNER/reportgen@VERSION
  MAIL: always # or on-failure, to mail only when the gate does not pass

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: pipx install "$REPORTGEN"
      - name: Export
        run: ./export-log.sh # yours: it writes log.csv and labels.csv, for the last six months or so
      - name: Check and mail
        env:
          REPORTGEN_SMTP_HOST: smtp.example.org
          REPORTGEN_SMTP_USER: reports@example.org
          REPORTGEN_SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
        run: |
          # Today's cases are left out, or their few hours would be the latest week.
          status=0
          reportgen trend log.csv --truth labels.csv --over date --where "date<$(date -u +%F)" \
            --positive late --by region --fail-if-worse -o week.json || status=$?
          if [ "$status" -gt 1 ]; then
            exit "$status" # no report was written
          fi
          if [ "$status" -eq 1 ] || [ "$MAIL" = always ]; then
            reportgen email week.json --to team@example.org
          fi
          exit "$status"
