// Runs the steps of action.yml as GitHub's runner would, against the stand-in and nothing else.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { REPOSITORY, TOKENS } from "./github.js";
import { ROOT, scratch, WARPLENS } from "./programs.js";

/**
 * @typedef {Record<string, string>} Strings
 * @typedef {{id?: string, if?: string, run?: string, uses?: string, "continue-on-error"?: boolean, env?: Strings, with?: Strings}} Step
 * @typedef {{inputs: Record<string, {default?: string}>, outputs: Record<string, {value: string}>, runs: {steps: Step[]}}} Action
 * @typedef {{name: string, ref: string, sha: string, runId: number, payload: object}} Event
 * @typedef {object} Options
 * @property {Strings} [artifacts] paths by name, of the run that came before
 * @property {(pid: number) => void} [onStart] each step is a process group of its own
 * @property {Strings} [variables] in place of the runner's own
 * @property {string} [workspace]
 * @property {boolean} [refusesUploads]
 */

/** @type {Action} */
export const ACTION = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));

const repository = { full_name: REPOSITORY, private: false, default_branch: "main" };
let lastRunId = 0;

/**
 * @param {string} name
 * @returns {string} a made-up commit hash
 */
export function sha(name) {
  return createHash("sha1").update(name).digest("hex");
}

/**
 * An event that runs on the default branch.
 * @param {string} name
 * @param {object} payload
 * @returns {Event}
 */
export function event(name, payload, commit = "tip of main") {
  return { name, ref: "refs/heads/main", sha: sha(commit), runId: ++lastRunId, payload: { repository, ...payload } };
}

/** @param {string} commit */
export function push(commit) {
  return event("push", {}, commit);
}

/**
 * @param {number} number
 * @param {string} commit
 */
export function pullRequest(number, commit, from = REPOSITORY, branch = "faster-weno") {
  const head = { ref: branch, sha: sha(commit), repo: { full_name: from } };
  const pr = { number, head, base: { ref: "main", sha: sha("tip of main"), repo: repository } };
  return { ...event("pull_request", { pull_request: pr }, `merge of ${commit}`), ref: `refs/pull/${number}/merge`, pr };
}

/**
 * The event that follows the end of a pull request's workflow.
 * @param {ReturnType<typeof pullRequest>} first
 */
export function workflowRun({ name, runId, pr: { head } }) {
  const run = { id: runId, event: name, head_sha: head.sha, head_branch: head.ref, head_repository: head.repo };
  return event("workflow_run", { workflow_run: { ...run, pull_requests: [] } });
}

/**
 * @param {import("./github.js").GitHub} github
 * @param {Event} event
 * @param {Strings} inputs
 * @param {Options} [options]
 */
export async function job(github, event, inputs, options = {}) {
  const temp = scratch("runner");
  mkdirSync(temp);
  const [eventFile, summaryFile] = [join(temp, "event.json"), join(temp, "summary.md")];
  writeFileSync(eventFile, JSON.stringify(event.payload));
  writeFileSync(summaryFile, "");
  const variables = {
    PATH: process.env.PATH,
    HOME: temp,
    TMPDIR: temp,
    RUNNER_TEMP: temp,
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_API_URL: `${github.url}/api`,
    GITHUB_SERVER_URL: github.url,
    GITHUB_REPOSITORY: REPOSITORY,
    GITHUB_EVENT_NAME: event.name,
    GITHUB_EVENT_PATH: eventFile,
    GITHUB_REF: event.ref,
    GITHUB_SHA: event.sha,
    GITHUB_RUN_ID: String(event.runId),
    GITHUB_RUN_ATTEMPT: "1",
    GITHUB_STEP_SUMMARY: summaryFile,
    ...options.variables,
  };

  /** @type {Strings} */
  const context = { "github.token": TOKENS.write, "github.action_repository": "OWNER/warplens" };
  const expand = (/** @type {unknown} */ text) =>
    String(text).replace(/\$\{\{ (\S+) }}/g, (_, name) => context[name] ?? "");
  const expandAll = (/** @type {Strings} */ texts = {}) =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, expand(text)]));
  for (const [name, input] of Object.entries(ACTION.inputs)) {
    context[`inputs.${name}`] = { binary: WARPLENS, ...inputs }[name] ?? expand(input.default ?? "");
  }

  /** @type {Strings} */
  const artifacts = {};
  const cwd = options.workspace ?? temp;
  let [status, log] = [0, ""];
  for (const step of ACTION.runs.steps) {
    const needed = step.if?.match(/(\S+) != ''/)?.[1];
    if ((status !== 0 && !step.if?.includes("!cancelled()")) || (needed && !context[needed])) continue;
    const { name, path, pattern } = expandAll(step.with);
    if (step.uses?.startsWith("actions/upload-artifact")) {
      if (!options.refusesUploads) artifacts[name ?? basename(path)] = path;
      else if (!step["continue-on-error"]) status = 1;
    } else if (step.uses?.startsWith("actions/download-artifact")) {
      const wanted = Object.entries(options.artifacts ?? {}).filter(([name]) => name.startsWith(pattern.slice(0, -1)));
      for (const [, folder] of wanted) cpSync(folder, path, { recursive: true });
    } else {
      const outputFile = join(temp, `${step.id}.output`);
      writeFileSync(outputFile, "");
      const env = { ...variables, ...expandAll(step.env), GITHUB_OUTPUT: outputFile };
      const child = spawn("bash", ["-eo", "pipefail", "-c", step.run ?? ""], { env, cwd, detached: true });
      options.onStart?.(Number(child.pid));
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (text) => {
          log += text;
        });
      }
      status = (await once(child, "close"))[0] ?? 137;
      for (const [, name, value] of readFileSync(outputFile, "utf8").matchAll(/^([^=]+)=(.*)\n/gm)) {
        context[`steps.${step.id}.outputs.${name}`] = value;
      }
    }
  }
  const outputs = Object.fromEntries(Object.entries(ACTION.outputs).map(([name, { value }]) => [name, expand(value)]));
  return { status, log, outputs, artifacts, summary: readFileSync(summaryFile, "utf8") };
}
