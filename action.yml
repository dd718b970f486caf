name: warplens
description: Say whether a GPU profile got slower, where and why, with a report for every run
branding:
  icon: activity
  color: blue

inputs:
  traces:
    description: >-
      Traces, folders or .wlp files of one run, as one path or pattern a line. Leave it out in a workflow_run
      workflow, to publish what the jobs of a fork's pull request handed over.
  case:
    description: What ran, such as a test case and a compiler. Each job of a matrix needs its own.
    default: default
  cases:
    description: >-
      Several cases in place of case, one a line, for one push and one comment. In the paths, {case} stands for each.
      A line of metrics or context that begins like [shock-tube] is for that case alone.
  baselines:
    description: >-
      Runs from this job that give the level in place of the site's, one a line and the most recent first. The files
      that a line's pattern matches are the ranks of one run.
  rounds:
    description: The folder of warplens measure --keep, in place of traces and baselines.
  repeats:
    description: Further recordings of the same code, one a line. The run's figures are their medians.
  counters:
    description: >-
      Hardware counter results of the same program, as one path or pattern a line: Nsight Compute's CSV or .ncu-rep, or
      a folder from rocprof-compute or rocprofv3.
  build-log:
    description: >-
      The build's output with the compiler's report of registers and spills, as one path or pattern a line. Without
      traces, the run was only compiled, and no time is judged.
  metrics:
    description: >-
      Figures of your own, one a line, such as grind=1.52 ns. Add ,higher if higher is better, and ,gate to let it
      make the verdict.
  context:
    description: What the run depends on besides its code, one a line, such as compiler=nvhpc 25.3.
  scaling:
    description: weak if the problem grows with the ranks, else strong. By default weak if the case's name has that word.
  accept-label:
    description: A label that accepts a pull request's slowdown, so that the gate passes before and after its merge.
  accept-trailer:
    description: >-
      A commit trailer that does the same, such as Accept-Slowdown. Its value is the reason. It does not count in a
      fork's commits.
  source:
    description: The checkout in which rows get their file and line. By default the workspace, if it is a git checkout.
  no-source:
    description: Whether to leave out files, lines and the repository's address.
    default: "false"
  base-branch:
    description: The branch whose runs are the baselines. By default a pull request's base, else the default branch.
  fail-above:
    description: Fail the step if the run regressed by more than this many percent, or cannot be compared.
  step:
    description: The range that is one step of the program. By default it is found from the trace.
  config:
    description: A warplens.toml. By default the one in the workspace, if there is one.
  nsys:
    description: The nsys that exports .nsys-rep files. By default the one on PATH.
  comment:
    description: Whether to keep a comment on the pull request up to date.
    default: "true"
  artifact:
    description: Whether to upload the report as one HTML file.
    default: "true"
  publish:
    description: >-
      Whether to publish to GitHub Pages, which anyone can read. By default true only for a public repository.
  site-repository:
    description: OWNER/REPOSITORY that holds the site. By default this one.
  site-token:
    description: A token that can write the contents of site-repository.
  site-ssh-key:
    description: In place of site-token, the private half of a deploy key that can write there.
  site-branch:
    description: The branch that Pages serves. Whatever else is on it stays.
    default: gh-pages
  site-folder:
    description: The site's folder on that branch, or . for its root.
    default: warplens
  site-url:
    description: Where that folder is served. By default GitHub is asked.
  site-max-size:
    description: Past this size, such as 500MB, the oldest timelines expire. The site remembers it. At first 800MB.
  own-branch:
    description: Whether warplens may drop the history of site-branch even though others have committed to it.
    default: "false"
  token:
    description: The token for the comment and, without site-token, for the site.
    default: ${{ github.token }}
  binary:
    description: The path of a warplens binary. By default the release that belongs to this action is downloaded.

outputs:
  verdict:
    description: regressed, improved, unchanged, incomparable or no-baseline. Of several cases, the worst.
    value: ${{ steps.warplens.outputs.verdict }}
  url:
    description: The report on the site or, without a site, the workflow run that has it as an artifact.
    value: ${{ steps.warplens.outputs.url }}
  report:
    description: The path of the report as one HTML file. Of several cases, the worst.
    value: ${{ steps.warplens.outputs.report }}

runs:
  using: composite
  steps:
    - name: Get warplens
      id: prepare
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_TRACES: ${{ inputs.traces }}
        INPUT_ROUNDS: ${{ inputs.rounds }}
        INPUT_BUILD_LOG: ${{ inputs.build-log }}
      run: bash "$GITHUB_ACTION_PATH/scripts/prepare-action.sh"

    - name: Download the profiles of a fork
      if: steps.prepare.outputs.fork-data != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: warplens-fork-*
        merge-multiple: true
        path: ${{ steps.prepare.outputs.fork-data }}
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Compare and publish
      id: warplens
      shell: bash
      env:
        WARPLENS: ${{ steps.prepare.outputs.binary }}
        WARPLENS_FORK_DATA: ${{ steps.prepare.outputs.fork-data }}
        INPUT_TRACES: ${{ inputs.traces }}
        INPUT_CASE: ${{ inputs.case }}
        INPUT_CASES: ${{ inputs.cases }}
        INPUT_ROUNDS: ${{ inputs.rounds }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_SCALING: ${{ inputs.scaling }}
        INPUT_NO_SOURCE: ${{ inputs.no-source }}
        INPUT_SITE_SSH_KEY: ${{ inputs.site-ssh-key }}
        INPUT_BASELINES: ${{ inputs.baselines }}
        INPUT_REPEATS: ${{ inputs.repeats }}
        INPUT_COUNTERS: ${{ inputs.counters }}
        INPUT_BUILD_LOG: ${{ inputs.build-log }}
        INPUT_METRICS: ${{ inputs.metrics }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_ACCEPT_TRAILER: ${{ inputs.accept-trailer }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_BASE_BRANCH: ${{ inputs.base-branch }}
        INPUT_FAIL_ABOVE: ${{ inputs.fail-above }}
        INPUT_STEP: ${{ inputs.step }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_NSYS: ${{ inputs.nsys }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_SITE_REPOSITORY: ${{ inputs.site-repository }}
        INPUT_SITE_TOKEN: ${{ inputs.site-token }}
        INPUT_SITE_BRANCH: ${{ inputs.site-branch }}
        INPUT_SITE_FOLDER: ${{ inputs.site-folder }}
        INPUT_SITE_URL: ${{ inputs.site-url }}
        INPUT_SITE_MAX_SIZE: ${{ inputs.site-max-size }}
        INPUT_OWN_BRANCH: ${{ inputs.own-branch }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$WARPLENS" action

    # These run after a failed gate or a refused push too. An upload can be refused for the quota, or by
    # GitHub Enterprise Server, which must not fail the job.
    - name: Upload the report
      if: ${{ !cancelled() && steps.warplens.outputs.report != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        path: ${{ steps.warplens.outputs.report }}
        archive: false

    - name: Upload the reports of the other cases
      if: ${{ !cancelled() && steps.warplens.outputs.other-reports != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.warplens.outputs.other-reports-name }}
        path: ${{ steps.warplens.outputs.other-reports }}

    - name: Hand over the profile of a fork
      if: ${{ !cancelled() && steps.warplens.outputs.fork-data != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.warplens.outputs.fork-artifact }}
        path: ${{ steps.warplens.outputs.fork-data }}
        overwrite: true
        retention-days: 7
