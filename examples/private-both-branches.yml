# For private code: both branches run in one job, and nothing is published. The report is an artifact.
name: Profile

on:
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
          path: new
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - run: make -C base simulation && make -C new simulation
      - name: Record the base three times, to measure its noise
        run: |
          for run in 1 2 3; do
            nsys profile --trace=cuda,nvtx --force-overwrite=true --output="base-$run" base/simulation
          done
          nsys profile --trace=cuda,nvtx --force-overwrite=true --output=new new/simulation
      - uses: OWNER/warplens@v0.1.0
        with:
          traces: new.nsys-rep
          baselines: |
            base-3.nsys-rep
            base-2.nsys-rep
            base-1.nsys-rep
          publish: false
          fail-above: 5
