# One case on 1, 2 and 8 GPUs, with a rank for each. The sizes share a case name, so they form a scaling study in the
# comment and on the site.
name: Scaling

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
    strategy:
      fail-fast: false
      matrix:
        gpus: [1, 2, 8]
    env:
      GPUS: ${{ matrix.gpus }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make simulation
      - name: Record a trace of each rank
        run: |
          mkdir "$RUNNER_TEMP/traces"
          srun --ntasks="$GPUS" --gpus-per-task=1 --time=10 \
            nsys profile --trace=cuda,nvtx,mpi --export=sqlite --output="$RUNNER_TEMP/traces/rank%q{SLURM_PROCID}" \
            ./simulation cases/shock-tube.inp
      - uses: OWNER/warplens@v0.2.0
        if: ${{ !cancelled() }}
        with:
          traces: ${{ runner.temp }}/traces/rank*.sqlite
          case: shock-tube
          scaling: strong # or weak, if the problem grows with the GPUs
          fail-above: 5 # percent, for each size against its own baselines
