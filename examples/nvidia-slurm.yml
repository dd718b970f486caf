# NVIDIA GPUs behind Slurm. The runner is on a login node, and shares its folders with the compute nodes.
name: Profile

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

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
        case: [shock-tube, bubbles]
    env:
      CASE: ${{ matrix.case }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make simulation
      - name: Record a trace of each rank
        run: |
          mkdir "$RUNNER_TEMP/traces"
          srun --ntasks=4 --gpus-per-task=1 --time=10 \
            nsys profile --trace=cuda,nvtx,mpi,openacc --export=sqlite --output="$RUNNER_TEMP/traces/rank%q{SLURM_PROCID}" \
            ./simulation "cases/$CASE.inp"
      - uses: OWNER/warplens@v0.2.0
        # After a failed build or run too, so that the comment says that this commit has no result.
        if: ${{ !cancelled() }}
        with:
          traces: ${{ runner.temp }}/traces/rank*.sqlite
          case: ${{ matrix.case }}
          fail-above: 5
          accept-label: slowdown accepted
          accept-trailer: Accept-Slowdown
