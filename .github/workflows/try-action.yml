# Tries the whole Action on GitHub itself, with the fixtures' traces: the token, Pages, the artifact and the comment.
#
# Open any pull request, and run this from the default branch with its number. It writes the folder warplens-trial on
# the branch gh-pages. If Pages does not serve that branch yet, choose it under Settings > Pages and run this again.
name: Try the Action

on:
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of an open pull request from this repository, which gets a comment
        required: true

permissions:
  actions: read # listing the artifacts
  contents: write # the site's branch
  pages: write # asking for a build of it
  pull-requests: write # the comment

jobs:
  try:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      CASE: trial ${{ github.run_id }}.${{ github.run_attempt }}
      GH_TOKEN: ${{ github.token }}
      PR: ${{ inputs.pull-request }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: scripts/cargo.sh build --locked --release --package warplens

      - name: Publish a baseline
        uses: ./
        with:
          binary: target/release/warplens
          traces: fixtures/nsys/euler/base-1.sqlite.gz
          case: ${{ env.CASE }}
          publish: true
          site-folder: warplens-trial

      # A step cannot change the runner's own variables, so a wrapper shows the binary the pull request's event.
      - name: Take the place of the pull request
        run: |
          gh api "repos/$GITHUB_REPOSITORY/pulls/$PR" --jq '{pull_request: .}' > "$RUNNER_TEMP/event.json"
          cat > "$RUNNER_TEMP/as-pull-request" <<'END'
          #!/bin/sh
          GITHUB_EVENT_NAME=pull_request GITHUB_EVENT_PATH=$RUNNER_TEMP/event.json exec target/release/warplens "$@"
          END
          chmod +x "$RUNNER_TEMP/as-pull-request"

      - name: Compare a slower run, which must fail the gate
        id: slower
        continue-on-error: true
        uses: ./
        with:
          binary: ${{ runner.temp }}/as-pull-request
          traces: fixtures/nsys/euler/spill.sqlite.gz
          case: ${{ env.CASE }}
          publish: true
          site-folder: warplens-trial
          fail-above: 5

      - name: Check the gate, the comment, the artifacts and Pages
        env:
          RESULT: ${{ steps.slower.outcome }} ${{ steps.slower.outputs.verdict }}
          URL: ${{ steps.slower.outputs.url }}
        run: |
          set -x
          test "$RESULT" = "failure regressed"
          gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$PR/comments" --jq '.[].body' | grep -F "$URL" > /dev/null
          test "$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/artifacts" --jq .total_count)" -ge 2
          run=${URL##*run=}
          curl --fail --silent --show-error --retry 30 --retry-delay 20 --retry-all-errors --output /dev/null \
            "${URL%%#*}runs/${run:0:2}/$run.json"
          echo "All passed. Look at the comment on #$PR and at [the report]($URL)." >> "$GITHUB_STEP_SUMMARY"
