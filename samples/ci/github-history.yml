# Save as .github/workflows/model-history.yml. It keeps a report of each push on the branch model-history, and mails the
# trend every Monday. Create that branch once, as docs/trends.md describes.
name: Model history
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 6 * * 1"

permissions:
  contents: read

env:
  # The repository that you get reportgen from. Never the bare name: that is another project.
  REPORTGEN: git+https://HOST/OWNER/reportgen@VERSION

jobs:
  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency:
      group: model-history
      queue: max # or a waiting job would be cancelled by the next, and its report lost
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          ref: model-history
          path: history
      - run: pipx install "$REPORTGEN"
      - name: Record
        run: |
          # The commit's time dates the report and sorts the files, even if this job runs again later.
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
          export SOURCE_DATE_EPOCH
          reportgen compare model=predictions.csv -o "history/$SOURCE_DATE_EPOCH-${GITHUB_SHA::7}.json"
          cd history
          git add .
          git diff --cached --quiet ||
            git -c user.name=reportgen -c user.email=reportgen@example.invalid commit -m "Report on $GITHUB_SHA"
          git push

  mail:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          ref: model-history
          path: history
          persist-credentials: false
      - run: pipx install "$REPORTGEN"
      - name: Mail
        env:
          REPORTGEN_SMTP_HOST: smtp.example.org
          REPORTGEN_SMTP_USER: reports@example.org
          REPORTGEN_SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
        run: |
          mapfile -t latest < <(printf '%s\n' history/*.json | tail -n 200)
          reportgen trend "${latest[@]}" -o trend.json
          reportgen email trend.json --to team@example.org --no-pdf --attach-html
