// The Action through the life of a pull request, and on the runners that people really have.

import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { commitOnServer, euler, listed, succeeds, test, visible } from "../support/action.js";
import { REPOSITORY, TOKENS } from "../support/github.js";
import { expect, expectAccessible, open } from "../support/page.js";
import { scratch, trace } from "../support/programs.js";
import { event, job, pullRequest, push, sha, workflowRun } from "../support/runner.js";

const gated = (name, more) => ({ traces: euler(name), "fail-above": "5", artifact: "false", ...more });
const commitWith = (message) => ({ commit: { message }, author: { login: "author" } });

test.describe("accepting a slowdown", () => {
  const accepting = { "accept-label": "slower is fine", "accept-trailer": "Accept-Slowdown" };
  test.beforeEach(({ github }) => succeeds(github, push("first"), gated("base-1")));

  test("a label passes the pull request and its merge, and says who set it", async ({ github }) => {
    const [pr, label] = [pullRequest(7, "spill"), { name: "Slower is fine" }];
    github.pullRequests.push(pr.pr);
    github.resources["pulls/7/commits"] = [commitWith("Cap the registers")];
    expect((await job(github, pr, gated("spill", accepting))).status).toBe(1);

    pr.pr.labels = [label];
    github.resources["issues/7/events"] = [{ event: "labeled", label, actor: { login: "maintainer" } }];
    expect((await succeeds(github, pr, gated("spill", accepting))).outputs.verdict).toBe("regressed");
    expect(visible(github.comments[0])).toContain("Accepted by maintainer in pull request 7: the label Slower is fine");

    // Its figures differ from the pull request's, so only the label can tell.
    github.resources[`commits/${sha("merge")}/pulls`] = [{ ...pr.pr, merged_at: "2026-01-01T00:00:00Z" }];
    await succeeds(github, push("merge"), gated("hostcopy", accepting));
    expect((await succeeds(github, push("next"), gated("hostcopy"))).outputs.verdict).toBe("unchanged");
  });

  test("a trailer counts, but never a fork's, even once it is merged", async ({ github }) => {
    const commit = commitWith("Use exact fluxes\n\nAccept-Slowdown: they are exact");
    const [own, fork] = [pullRequest(7, "own"), pullRequest(8, "fork", "stranger/solver")];
    github.pullRequests.push(own.pr, fork.pr);
    Object.assign(github.resources, {
      "pulls/7/commits": [commit],
      "pulls/8/commits": [commit],
      [`commits/${sha("fork")}`]: commit,
      [`commits/${sha("fork")}/pulls`]: [{ ...fork.pr, merged_at: "2026-01-01T00:00:00Z" }],
    });
    const first = await job(github, fork, gated("spill", { ...accepting, token: TOKENS.read }));
    const second = await job(github, workflowRun(fork), { "fail-above": "5", ...accepting }, first);
    const merged = await job(github, push("fork"), gated("spill", accepting));
    expect([first, second, merged].map(({ status }) => status)).toEqual([1, 1, 1]);

    own.pr.base.sha = sha("first");
    expect((await succeeds(github, own, gated("hostcopy", accepting))).summary).toContain("they are exact");
  });
});

test("with several cases, the comment opens with a line for each", async ({ github }, info) => {
  const [main, pr] = [push("tip of main"), pullRequest(7, "matrix")];
  for (const name of ["slow", "same"])
    await succeeds(github, main, gated("base-1", { case: name, metrics: "grind=2 ns" }));
  await job(github, pr, gated("spill", { case: "slow", metrics: "grind=3 ns" }));
  const repeats = [euler("base-2"), euler("base-3")].join("\n");
  await succeeds(github, pr, gated("hostcopy", { case: "same", repeats }));
  await job(github, pr, { traces: "absent.sqlite", case: "broken" });

  writeFileSync(info.outputPath("comment.md"), github.comments[0].body);
  expect(visible(github.comments[0]).match(/^\|.*/gm).slice(2, 5)).toEqual([
    expect.stringMatching(
      /`slow`.*regressed \| 6\.\d+ ms \| 11\.0 ms \| \+78\.1% \| \+62% to \+96% \| `s_weno:833 .*grind 2.00 ns → 3.00 ns/,
    ),
    expect.stringMatching(/`broken`.*no result/),
    expect.stringMatching(/`same`.*unchanged/),
  ]);
});

test("a case at several sizes gets a line on its scaling in the comment", async ({ github }) => {
  for (const [name, event] of Object.entries({ main: push("tip of main"), gather: pullRequest(7, "gather") })) {
    for (const size of [1, 8]) {
      await succeeds(github, event, { traces: trace(`chain/${name}-${size}`), case: "chain", artifact: "false" });
    }
  }
  expect(github.comments[0].body).toContain("`chain`: Strong scaling efficiency against 1 rank: 8 ranks 52% → 26%.");
});

test("after a push with no trace or no site, the comment has no result", async ({ github }) => {
  await succeeds(github, push("first"), gated("base-1"));
  const garbage = scratch("run.sqlite");
  writeFileSync(garbage, "Segmentation fault");
  const faults = { missing: { traces: "absent/*" }, garbage: { traces: garbage }, "no site": { "site-branch": "a b" } };
  for (const [name, fault] of Object.entries(faults)) {
    await succeeds(github, pullRequest(7, `before ${name}`), gated("base-2"));
    expect(github.comments[0].body).toContain("passes the gate");
    expect((await job(github, pullRequest(7, name), gated("base-2", fault))).status).not.toBe(0);
    expect(visible(github.comments[0])).toMatch(new RegExp(`No result.*${sha(name).slice(0, 7)}`, "s"));
    expect(github.comments[0].body).not.toContain("passes the gate");
  }

  const fork = pullRequest(8, "crashed", "stranger/solver");
  github.pullRequests.push(fork.pr);
  await job(github, workflowRun(fork), {}, await job(github, fork, { traces: "absent", token: TOKENS.read }));
  expect(visible(github.comments[1])).toContain("No result");
});

test("a push is placed after the one before it, whichever finishes first", async ({ github }) => {
  const pushed = (name, before, traces) => job(github, event("push", { before: sha(before) }, name), gated(traces));
  await pushed("a", "root", "base-1");
  await pushed("c", "b", "spill");
  const late = await pushed("b", "a", "base-2");
  expect([late.status, late.outputs.verdict]).toEqual([0, "unchanged"]);
  expect(late.summary).toContain("against 1 run");
});

test("a changed routine links to its line and its hunk, and gets an annotation", async ({ github, page }) => {
  // The base branch has gained ten lines at the top since the pull request left it.
  const workspace = scratch("workspace");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.org", ...args], {
      cwd: workspace,
      stdio: "pipe",
    })
      .toString()
      .trim();
  const commit = (top, statement) => {
    const [before, body] = ["! more\n".repeat(top) + "! text\n".repeat(680), "y = 2\n".repeat(300)];
    const text = `module m_weno\ncontains\n${before}subroutine s_weno\n${statement}\n${body}end subroutine\nend\n`;
    writeFileSync(join(workspace, "m_weno.f90"), text);
    git("add", ".");
    git("commit", "--message=Change");
    return git("rev-parse", "HEAD");
  };
  mkdirSync(workspace);
  git("init");
  const [root, head] = [commit(0, "x = 1"), commit(0, "x = 3")];
  git("checkout", root);
  const base = commit(10, "x = 1");
  git("merge", "--no-edit", head);

  await succeeds(github, { ...push(""), sha: base }, gated("base-1"));
  await succeeds(github, push("tip of main"), { traces: euler("spill") });
  const pr = pullRequest(7, "");
  pr.pr.head.sha = head;
  const patch = "@@ -683,2 +683,2 @@\n subroutine s_weno\n-x = 1\n+x = 3";
  github.resources["pulls/7/files"] = [{ filename: "m_weno.f90", patch }];
  const { status, log, outputs } = await job(github, pr, gated("spill", { metrics: "grind=3 ns" }), { workspace });

  expect(status, "its base is the merge's first parent, and not the event's").toBe(1);
  expect(log).toMatch(/^::warning file=m_weno.f90,line=684,endLine=684,title=warplens::s_weno:833: \+28\d%25/m);
  const line = `${github.url}/${REPOSITORY}/blob/${git("rev-parse", "HEAD")}/m_weno.f90#L833`;
  const hunk = `${github.url}/${REPOSITORY}/pull/7/files#diff-${createHash("sha256").update("m_weno.f90").digest("hex")}R684`;
  expect(github.comments[0].body).toContain(`[\`m_weno.f90:833\`](${line}) | [changed](${hunk})`);

  await open(page, outputs.url);
  await expect(page.getByRole("link", { name: "m_weno.f90:833" })).toHaveAttribute("href", line);
  await expect(page.getByRole("link", { name: "changed at line 684" }).first()).toHaveAttribute("href", hunk);
  await expectAccessible(page);
  await page.getByRole("tab", { name: "Kernels" }).click();
  await page.getByRole("button", { name: "s_weno:833" }).click();
  await expect(page.locator(".details").getByRole("link", { name: "m_weno.f90:833" })).toHaveAttribute("href", line);
});

test.describe("real runners", () => {
  test("old gits publish twice, and download only what they read", async ({ github }) => {
    test.skip(!process.env.WARPLENS_TEST_GITS, "scripts/test.sh installs them");
    commitOnServer(github, { "video.txt": randomBytes(3e6).toString("base64") });
    for (const folder of process.env.WARPLENS_TEST_GITS.split(delimiter)) {
      const variables = { PATH: folder + delimiter + process.env.PATH };
      await succeeds(github, push(`first ${folder}`), gated("base-1"), { variables });
      const { outputs } = await succeeds(github, push(`second ${folder}`), gated("base-2"), { variables });
      expect(outputs.verdict).toBe("unchanged");
    }
    expect(listed(github)).toHaveLength(4);
    expect(github.gitBytes).toBeLessThan(1_500_000);
  });

  test("a refused upload fails nothing", async ({ github }) => {
    await succeeds(github, push("first"), { traces: euler("base-1") }, { refusesUploads: true });
  });

  test("Dependabot's jobs only read, and hand over their pull requests", async ({ github }) => {
    const [options, inputs] = [
      { variables: { GITHUB_ACTOR: "dependabot[bot]" } },
      gated("base-1", { token: TOKENS.read }),
    ];
    const pr = pullRequest(4, "bump");
    github.pullRequests.push(pr.pr);
    expect((await succeeds(github, push("bump"), inputs, options)).artifacts).toEqual({});
    const { artifacts } = await succeeds(github, pr, inputs, options);
    expect(github.requests.filter((request) => /receive-pack|comments/.test(request))).toEqual([]);
    await succeeds(github, workflowRun(pr), {}, { ...options, artifacts });
    expect([listed(github).length, github.comments.length]).toEqual([1, 1]);
  });

  test("a Pages build is asked for only if none has the run or is waiting", async ({ github }) => {
    const asked = () => github.requests.filter((request) => /^POST.*pages\/builds/.test(request)).length;
    const first = push("first");
    await succeeds(github, first, gated("base-1"));
    await succeeds(github, first, gated("base-1"));
    github.builds.push({ status: "queued", commit: "" });
    await succeeds(github, push("second"), gated("base-2"));
    expect(asked()).toBe(1);
  });
});
