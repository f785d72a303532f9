# The tests on Linux, macOS and Windows. Gitea and Forgejo read this folder too, given runners with these labels.
name: Tests
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # .ci/check-install clones it
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13" # the action's
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - run: PATH="$RUNNER_TEMP/bin:$PATH" .ci/run

  laptops:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: macos-latest
            chrome: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
          - system: windows-latest
            chrome: C:\Program Files\Google\Chrome\Application\chrome.exe
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false # the tests compare bytes
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # Pango, by the steps that users are given and no others.
      - if: runner.os == 'macOS'
        run: brew install pango
      - if: runner.os == 'Windows'
        shell: pwsh
        run: C:\msys64\usr\bin\bash -lc "pacman -Sy --noconfirm mingw-w64-ucrt-x86_64-pango"
      - run: python -m pip install --constraint reportgen/delivery/ci/constraints.txt --editable ".[test]"
      - run: reportgen compare samples/breast_cancer/*.csv -o report.pdf
      - run: python -m pytest -n auto --dist loadfile
        env:
          CHROMIUM: ${{ matrix.chrome }}
          PYTHONUTF8: "1" # for the tests' own reading of files; the step above runs without it
