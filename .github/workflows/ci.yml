name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The makers' own archives, which differ from Debian's where Debian repacks them.
  HPC_SRC_ORIGINS: pypi,upstream

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: cargo xtask ci

  # No package registry has the source of these, so this job is where their recipes meet it.
  upstream-only:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        command:
          - cargo build -p gdrcopy-src -p xpmem-src -p knem-src
          - cargo test -p hpc-src-tests --test mpi --features openmpi-src/gdrcopy,openmpi-src/xpmem,openmpi-src/knem -- --skip a_static_program
          - cargo build -p nccl-src --features ofi,gdrcopy
          - cargo xtask nccl-tests --features prebuilt
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: ${{ matrix.command }}

  # No package registry has Marian's source either.
  marian:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        options: ["", "--mkl --mpi"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: cargo xtask marian "$RUNNER_TEMP/marian" ${{ matrix.options }}
      - run: cargo test -p hpc-src-command-tests --test marian -- --ignored marian_trains_and_translates
        env:
          MARIAN_DIR: ${{ runner.temp }}/marian
