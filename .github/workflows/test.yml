name: test

on: [push, pull_request]

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install .
      - name: Play the demo from the installed package
        run: cd "$RUNNER_TEMP" && surprise-live demo --speed 20
      - run: python -m pip install --editable '.[dev]'
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo DEBIAN_FRONTEND=noninteractive apt-get install -y jackd2 liblo-tools puredata-core
          ruff check . && ruff format --check . && mypy && make lint-js
      # The tests of a running show stop it with POSIX signals.
      - run: pytest ${{ runner.os == 'Windows' && 'tests/test_engine.py tests/test_ensemble.py tests/model tests/midi' || '' }}
