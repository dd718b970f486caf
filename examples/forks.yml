# The second stage for pull requests from forks. Put it on the default branch, beside any of the other examples.
#
# A fork's job can only read, so there the action uploads its profile. This job publishes it and writes the comment.
# It must never check out or run the fork's code.
name: Publish the profiles of forks

on:
  workflow_run:
    workflows: [Profile, Scaling] # each workflow that uses the action
    types: [completed]

permissions:
  actions: read # the uploaded profiles
  contents: write # the site's branch
  pages: write # asking for a build of it
  pull-requests: write # the comment

jobs:
  publish:
    # Dependabot hands over too if the site is in another repository, since its jobs get no secrets.
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # The default branch, for its warplens.toml.
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/warplens@v0.2.0
