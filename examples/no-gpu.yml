# Every pull request is compiled, and its kernels' registers and spills are held against main's. Once a GPU job
# publishes traces under the same case, the changes are ranked by each kernel's share of the step.
name: Kernel resources

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: write # the site's branch
  pages: write # asking for a build of it
  pull-requests: write # the comment

jobs:
  compile:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    steps:
      - run: apt-get update && apt-get install --yes curl git
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # -O keeps the lines of parallel compilers apart.
      - run: make -j4 -O NVCCFLAGS="-Xptxas -v" simulation 2>&1 | tee build.log
        shell: bash
      - uses: OWNER/warplens@v0.2.0
        with:
          build-log: build.log
          # Only budgets that a log can answer: registers, spill_bytes and local_bytes.
          config: compile-budgets.toml
