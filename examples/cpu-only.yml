# No GPU: nsys records NVTX ranges and MPI calls on any Linux machine.
name: Profile

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: write # the site's branch
  pages: write # asking for a build of it
  pull-requests: write # the comment

jobs:
  profile:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make simulation
      - run: nsys profile --trace=nvtx,mpi --output="$RUNNER_TEMP/run" mpirun -np 2 ./simulation
      - uses: OWNER/warplens@v0.2.0
        if: ${{ !cancelled() }}
        with:
          traces: ${{ runner.temp }}/run.nsys-rep
