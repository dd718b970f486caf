// What the tests of the Action share.

import { GitHub, REPOSITORY } from "./github.js";
import { test as base, expect } from "./page.js";
import { trace, wlp } from "./programs.js";
import { job } from "./runner.js";

/** @type {import("@playwright/test").Fixtures<{github: GitHub}, {}, {faults: string[]}>} */
const fixtures = {
  github: async ({ faults: _ }, use) => {
    const github = await new GitHub().start();
    await use(github);
    github.stop();
  },
};

export const test = base.extend(fixtures);

/** @param {string} name */
export const euler = (name) => wlp(trace(`euler/${name}`));

/**
 * The inputs of a job with a gate of 5%.
 * @param {string} name
 * @param {Record<string, string>} [more]
 */
export const gated = (name, more) => ({ traces: euler(name), "fail-above": "5", artifact: "false", ...more });

/**
 * @param {GitHub} github
 * @param {string} path
 */
export const siteFile = (github, path) => github.git(["show", `gh-pages:warplens/${path}`]);

/** @param {GitHub} github */
export const listed = (github) => JSON.parse(siteFile(github, "warplens.json")).runs.recent;

/** @param {{body: string}} comment */
export const visible = (comment) => comment.body.replace(/<!--.*-->/g, "");

/** @param {Parameters<typeof job>} args */
export async function succeeds(...args) {
  const result = await job(...args);
  expect(result.status, result.log).toBe(0);
  return result;
}

/**
 * Commits to the branch on the server, as somebody else would.
 * @param {GitHub} github
 * @param {Record<string, string>} files
 */
export function commitOnServer(github, files, { email = "docs@example.org", message = "Deploy the docs" } = {}) {
  const data = (/** @type {string} */ text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const parent = github.git(["branch", "--list", "gh-pages"]) ? "from refs/heads/gh-pages^0\n" : "";
  const changes = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
  const head = `commit refs/heads/gh-pages\ncommitter ${email.split("@")[0]} <${email}> 1 +0000\n${data(message)}`;
  github.git(["fast-import", "--quiet"], REPOSITORY, head + parent + changes.join(""));
}
