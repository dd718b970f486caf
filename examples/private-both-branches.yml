# For private code: both branches run in one job, and nothing is published. The report is an artifact.
# The runner needs warplens on its PATH, for `measure`.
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
          fetch-depth: 2
          persist-credentials: false
      # What is checked out is the pull request's merge. The event's base.sha can be older than its first parent.
      - name: Record both in turns, until the answer is sure
        continue-on-error: true # the action gives the verdict
        run: |
          warplens measure --base HEAD^1 --build 'make simulation' --fail-above 5 --keep "$RUNNER_TEMP/rounds" \
            --record "nsys profile --trace=cuda,nvtx --output=\"\$WARPLENS_OUT/run\" ./simulation"
      - uses: OWNER/warplens@v0.2.0
        if: ${{ !cancelled() }}
        with:
          rounds: ${{ runner.temp }}/rounds
          publish: false
          fail-above: 5
