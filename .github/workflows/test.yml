name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      # Only Linux has JACK. Elsewhere the tests that need a server are skipped.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo DEBIAN_FRONTEND=noninteractive apt-get install -y jackd2 liblo-tools libportaudio2 puredata-core
      - name: Install with no compiler
        run: 'python -m pip install --only-binary=:all: .'
      - name: List the ports and play the demo from the installed package
        working-directory: ${{ runner.temp }}
        run: |
          surprise-live ports
          surprise-live demo --speed 20
      - run: python -m pip install --editable '.[dev]'
      - if: runner.os == 'Linux' && matrix.python == '3.11'
        run: ruff check . && ruff format --check . && mypy && make lint-js
      - if: runner.os != 'Windows'
        run: pytest
      # The tests of a running show stop it with POSIX signals.
      - if: runner.os == 'Windows'
        run: pytest tests/test_engine.py tests/test_ensemble.py tests/model tests/midi
