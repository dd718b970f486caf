// Who can accept a slowdown in the Action, and what their word covers.

import { succeeds, test, visible } from "../support/action.js";
import { kernelsTaking } from "../support/constructed.js";
import { json, TOKENS } from "../support/github.js";
import { expect } from "../support/page.js";
import { event, job, pullRequest, push, sha, workflowRun } from "../support/runner.js";

const LABEL = { name: "Slower is fine" };
const ACCEPTING = { "accept-label": "slower is fine", "accept-trailer": "Accept-Slowdown", "fail-above": "5" };
const TRAILER = "Use exact fluxes\n\nAccept-Slowdown: they are exact";

const run = (...times) => ({ traces: kernelsTaking(...times), artifact: "false", comment: "false", ...ACCEPTING });
const status = async (...args) => (await job(...args)).status;
const merged = ({ pr }) => ({ ...pr, merged_at: "2026-01-01T00:00:00Z" });

/** Tells the stand-in of a commit, and of the pull requests that have it. */
function commit(github, name, { parent = "tip of main", message = "Change", pulls = [] } = {}) {
  const commit = { sha: sha(name), commit: { message }, author: { login: "author" }, parents: [{ sha: sha(parent) }] };
  Object.assign(github.resources, { [`commits/${sha(name)}`]: commit, [`commits/${sha(name)}/pulls`]: pulls });
  return commit;
}

function opened(github, number, commits = [], from = undefined) {
  const pr = pullRequest(number, `head of ${number}`, from);
  github.pullRequests.push(pr.pr);
  github.resources[`pulls/${number}/commits`] = commits;
  return pr;
}

function label(github, { pr }, time = "2001-01-01T00:00:00Z") {
  pr.labels = [LABEL];
  github.resources[`issues/${pr.number}/events`] = [
    { event: "labeled", label: LABEL, actor: { login: "maintainer" }, created_at: time },
  ];
}

async function accepted(github, number, ...times) {
  const pr = opened(github, number);
  label(github, pr);
  await succeeds(github, pr, run(...times));
  return pr;
}

test.beforeEach(({ github }) => succeeds(github, push("tip of main"), run(1000, 1000)));

test("a label passes the pull request and its merge, and says who set it", async ({ github }) => {
  const pr = opened(github, 7);
  expect(await status(github, pr, run(1400, 1000))).toBe(1);
  label(github, pr);
  expect((await succeeds(github, pr, { ...run(1400, 1000), comment: "true" })).outputs.verdict).toBe("regressed");
  expect(visible(github.comments[0])).toContain("Accepted by maintainer in pull request 7: the label Slower is fine");

  commit(github, "merge", { pulls: [merged(pr)] });
  await succeeds(github, push("merge"), run(1410, 1000));
  expect((await succeeds(github, push("next"), run(1400, 1000))).outputs.verdict).toBe("unchanged");
});

test("a label does not cover what a later push adds, until it is set again", async ({ github }) => {
  const pr = await accepted(github, 7, 1400, 1000);
  await succeeds(github, pullRequest(7, "as slow"), run(1410, 1000));
  const later = pullRequest(7, "slower still");
  const { status, summary } = await job(github, later, run(1400, 1400));
  expect([status, summary]).toEqual([1, expect.stringMatching(/beyond the slowdown that was accepted/)]);
  label(github, pr, "2100-01-01T00:00:00Z");
  await succeeds(github, later, run(1400, 1400));
});

test("an open pull request that has the commit excuses nothing", async ({ github }) => {
  const { pr } = await accepted(github, 7, 1400, 1000);
  commit(github, "pushed", { pulls: [pr] });
  expect(await status(github, push("pushed"), run(1400, 1000))).toBe(1);
});

test("two accepted pull requests can reach main in one push", async ({ github }) => {
  const [first, second] = [await accepted(github, 7, 1400, 1000), await accepted(github, 8, 1000, 1400)];
  commit(github, "first", { pulls: [merged(first)] });
  commit(github, "second", { parent: "first", pulls: [merged(second)] });
  await succeeds(github, event("push", { before: sha("tip of main"), commits: [{}, {}] }, "second"), run(1400, 1400));
});

test("in a merge queue, a pull request behind an accepted one passes unless it adds to it", async ({ github }) => {
  await accepted(github, 7, 1400, 1000);
  opened(github, 8);
  const ref = (number, base) => `refs/heads/gh-readonly-queue/main/pr-${number}-${sha(base)}`;
  commit(github, "queued 7");
  github.resources["git/matching-refs/heads/gh-readonly-queue/main/"] = [
    { ref: ref(7, "tip of main"), object: { sha: sha("queued 7") } },
  ];
  const behind = (name) => {
    commit(github, name, { parent: "queued 7" });
    const merge_group = { base_ref: "refs/heads/main", base_sha: sha("queued 7") };
    return { ...event("merge_group", { merge_group }, name), ref: ref(8, "queued 7") };
  };
  expect(await status(github, behind("slower"), run(1400, 1400))).toBe(1);
  await succeeds(github, behind("unchanged"), run(1400, 1000));
});

test("a trailer counts, also past the 250 commits that GitHub lists", async ({ github }) => {
  const commits = Array.from({ length: 300 }, (_, at) =>
    commit(github, `c${at}`, at === 290 ? { message: TRAILER } : {}),
  );
  const pr = opened(github, 7, commits.slice(0, 250));
  github.intercept = (request) => (request.includes("/compare/") ? json(200, { commits }) : undefined);
  expect((await succeeds(github, pr, run(1400, 1000))).summary).toContain("they are exact");
});

test("a fork's trailer never counts, also once it is merged, or inside a pull request from develop", async ({
  github,
}) => {
  const fork = opened(github, 8, [], "stranger/solver");
  const commits = [commit(github, "head of 8", { message: TRAILER, pulls: [merged(fork)] })];
  github.resources["pulls/8/commits"] = commits;
  const first = await job(github, fork, { ...run(1400, 1000), token: TOKENS.read });
  const second = await status(github, workflowRun(fork), ACCEPTING, first);
  const develop = await status(github, opened(github, 9, commits), run(1400, 1000));
  const pushed = await status(github, push("head of 8"), run(1400, 1000));
  expect([first.status, second, develop, pushed]).toEqual([1, 1, 1, 1]);
});
