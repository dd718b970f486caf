# AMD GPUs, with ROCTx ranges. The site is in a repository of its own, where no deploy of the docs can wipe it.
name: Profile

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  pull-requests: write # the comment

jobs:
  profile:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make simulation
      # Inside a Slurm job, %rank% is the same for all that mpirun starts, so %pid% keeps their files apart.
      - name: Record a trace of each rank
        run: |
          mpirun -np 2 rocprofv3 --kernel-trace --marker-trace --memory-copy-trace --hip-runtime-trace \
            -d "$RUNNER_TEMP/traces" -o rank%rank%_%pid% -- ./simulation
      - uses: OWNER/warplens@v0.2.0
        if: ${{ !cancelled() }}
        with:
          traces: ${{ runner.temp }}/traces
          case: shock-tube cray
          publish: true # for the world, even if this repository is private
          site-repository: ${{ github.repository_owner }}/profiles
          site-ssh-key: ${{ secrets.PROFILES_DEPLOY_KEY }}
          site-folder: .
