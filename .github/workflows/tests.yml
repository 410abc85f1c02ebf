name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[test]"
      - run: python -m pytest
      - run: python -m fastbn.experiment

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install -e ".[test,lint,docs]"
      - run: ruff check
      - run: ruff format --check
      - run: cython-lint $(find src -name '*.pyx' -o -name '*.pxd')
      - run: mypy
      - run: lint-imports
      - name: Check the stubs against the kernels
        run: >-
          python -m mypy.stubtest --mypy-config-file pyproject.toml --allowlist .ci/cython-names.txt
          --ignore-unused-allowlist --ignore-disjoint-bases
          $(find src -name '*.pyx' | sed 's|^src/||; s|\.pyx$||; s|/|.|g')
      - run: npx --yes --package typescript@5.9 tsc -p src/fastbn/_plots/page
      - run: mkdocs build --strict
