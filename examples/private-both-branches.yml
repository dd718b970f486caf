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
          fetch-depth: 2
          persist-credentials: false
      # What is checked out is the pull request's merge. The event's base.sha can be older than its first parent.
      - run: rm -rf base && git -C new worktree add --force --detach ../base HEAD^1
      - run: make -C base simulation && make -C new simulation
      - name: Record the base three times, to measure its noise
        run: |
          for run in 1 2 3; do
            nsys profile --trace=cuda,nvtx --force-overwrite=true --output="base-$run" base/simulation
          done
          nsys profile --trace=cuda,nvtx --force-overwrite=true --output=new new/simulation
      - uses: OWNER/warplens@v0.2.0
        if: ${{ !cancelled() }}
        with:
          traces: new.nsys-rep
          baselines: |
            base-3.nsys-rep
            base-2.nsys-rep
            base-1.nsys-rep
          source: new
          publish: false
          fail-above: 5
