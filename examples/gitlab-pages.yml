# A .gitlab-ci.yml for GitLab Pages, with a shell runner that has warplens on its PATH.
#
# Each deploy replaces the whole of Pages, so the site lives in a folder that the runner keeps between jobs.
# A self-managed GitLab takes no artifact or site over 100 MB unless its administrator raises that, hence --max-size.
variables:
  SITE: /shared/warplens/$CI_PROJECT_PATH_SLUG

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

profile:
  stage: test
  tags: [gpu]
  variables:
    GIT_DEPTH: 0
  script:
    # Only a merged-results pipeline has the first. It runs the merge with that commit.
    - BASE=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - TRACES=$(mktemp -d)
    - make simulation
    - nsys profile --trace=cuda,nvtx --output="$TRACES/run" ./simulation
    - >-
      warplens publish "$TRACES" --site "$SITE" --base-url "$CI_PAGES_URL" --repository-url "$CI_PROJECT_URL/-"
      --commit "$CI_COMMIT_SHA" --branch "$CI_COMMIT_REF_NAME" --base-branch "$CI_DEFAULT_BRANCH"
      ${CI_MERGE_REQUEST_IID:+--pr "$CI_MERGE_REQUEST_IID"}
      ${BASE:+--parent "$BASE" --changed-since "$BASE"} --max-size 90MB --fail-above 5 > profile.md
    - rm -r "$TRACES"
  artifacts:
    when: always
    expose_as: Profile
    paths: [profile.md]

pages:
  stage: deploy
  tags: [gpu]
  # After a failed gate too, since that is when the report is wanted.
  when: always
  resource_group: pages
  script:
    # The lock keeps other jobs from publishing during the copy.
    - flock "$SITE/.warplens.lock" cp -r "$SITE" public
  artifacts:
    paths: [public]
    expire_in: 1 day
