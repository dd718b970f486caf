// The Action through the life of a pull request, and on the runners that people really have.

import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { commitOnServer, euler, gated, listed, succeeds, test, visible } from "../support/action.js";
import { json, REPOSITORY, TOKENS } from "../support/github.js";
import { expect, expectAccessible, open } from "../support/page.js";
import { scratch, trace } from "../support/programs.js";
import { ACTION, event, job, pullRequest, push, sha, workflowRun } from "../support/runner.js";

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

test("one step takes several cases, with one push and one comment that keeps their warnings", async ({ github }) => {
  const inputs = (slow, short) => {
    const folder = scratch("traces");
    mkdirSync(folder);
    for (const [name, run] of Object.entries({ slow, short })) copyFileSync(euler(run), join(folder, `${name}.wlp`));
    return { traces: join(folder, "{case}.wlp"), cases: "slow\nshort", metrics: "[slow] grind=2 ns" };
  };
  await succeeds(github, push("tip of main"), inputs("base-1", "longer"));
  github.requests.length = 0;
  const { outputs, artifacts } = await succeeds(github, pullRequest(7, "both"), inputs("spill", "base-2"));

  expect([outputs.verdict, listed(github).length, Object.keys(artifacts).length]).toEqual(["regressed", 4, 2]);
  expect(github.requests.filter((request) => /^POST.*(receive-pack|comments)/.test(request))).toHaveLength(2);
  expect(visible(github.comments[0])).toMatch(/`slow`.*grind/);
  expect(visible(github.comments[0])).toMatch(/40 steps.*60/);
});

test("the next job restores a case that a slow one wrote over", async ({ github }) => {
  const pr = pullRequest(7, "matrix");
  await succeeds(github, pr, gated("base-1", { case: "first" }));
  const stale = github.comments[0].body;
  const { outputs } = await succeeds(github, pr, gated("base-1", { case: "lost" }));
  github.comments[0].body = stale;
  await succeeds(github, pr, gated("base-1", { case: "last" }));
  expect(github.comments[0].body).toContain(outputs.url);
});

test("the rounds of measure are a run and its baselines", async ({ github }) => {
  const rounds = scratch("rounds");
  for (const round of [1, 2, 3]) {
    const folder = join(rounds, `round-0${round}`);
    mkdirSync(folder, { recursive: true });
    copyFileSync(euler("spill"), join(folder, "new.wlp"));
    copyFileSync(euler(`base-${round}`), join(folder, "base.wlp"));
  }
  const { status, summary } = await job(github, pullRequest(7, "measured"), { rounds, "fail-above": "5" });
  expect([status, summary]).toEqual([1, expect.stringContaining("against its base in 3 rounds")]);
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
  await expect(page.getByRole("link", { name: "m_weno.f90:833" }).first()).toHaveAttribute("href", line);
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

  test("Dependabot publishes with its own token, and hands over only if the site needs a secret", async ({
    github,
  }) => {
    const [pr, options] = [pullRequest(4, "bump"), { variables: { GITHUB_ACTOR: "dependabot[bot]" } }];
    github.pullRequests.push(pr.pr);
    await succeeds(github, pr, gated("base-1"), options);
    expect([listed(github).length, github.comments.length]).toEqual([1, 1]);

    github.addRepository("acme/profiles");
    const elsewhere = { "site-repository": "acme/profiles" };
    const { artifacts } = await succeeds(github, pr, gated("base-1", elsewhere), options);
    await succeeds(github, workflowRun(pr), { ...elsewhere, "site-token": TOKENS.personal }, { ...options, artifacts });
    expect(github.git(["branch"], "acme/profiles")).toContain("gh-pages");
  });

  test("a deploy key pushes over SSH, to a host whose keys GitHub gave", async ({ github }) => {
    github.addRepository("acme/profiles");
    github.intercept = (request) => (request === "GET /api/meta" ? json(200, { ssh_keys: ["host-key"] }) : undefined);
    // In place of ssh: it notes the key and the known hosts, and runs git's command where the server's files are.
    const folder = scratch("bin");
    mkdirSync(folder);
    const script = `cat "$2" "$WARPLENS_CLONE/known_hosts" >"${folder}/seen"; cd "${github.root}"; for last; do :; done; eval "git \${last#git-}"`;
    writeFileSync(join(folder, "ssh"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const inputs = gated("base-1", { "site-repository": "acme/profiles", "site-ssh-key": "key0secret" });
    const variables = { PATH: folder + delimiter + process.env.PATH };
    const { log, summary } = await succeeds(github, push("first"), inputs, { variables });

    expect(github.git(["branch"], "acme/profiles")).toContain("gh-pages");
    expect(readFileSync(join(folder, "seen"), "utf8")).toBe("key0secret\n127.0.0.1 host-key\n");
    expect(log + summary).not.toContain("0secret");
  });

  test("links that are guessed, because Pages refuses the site's token, come with a warning", async ({ github }) => {
    github.intercept = (request) => (request.endsWith("/pages") ? json(403, { message: "Forbidden" }) : undefined);
    const { log } = await succeeds(github, push("first"), gated("base-1", { "site-token": TOKENS.personal }));
    expect(log).toMatch(/^::warning.*address is a guess.*`pages: read`/m);
  });

  test("naming a site's repository does not publish private code", async ({ github }) => {
    github.addRepository("acme/profiles");
    const [pushed, site] = [push("first"), { "site-repository": "acme/profiles", "site-token": TOKENS.personal }];
    pushed.payload.repository = { ...pushed.payload.repository, private: true };
    expect((await succeeds(github, pushed, { traces: euler("base-1"), ...site })).log).toContain("set publish: true");
    expect(github.git(["branch"], "acme/profiles")).toBe("");
    await succeeds(github, pushed, { traces: euler("base-1"), publish: "true", ...site });
    expect(github.git(["branch"], "acme/profiles")).toContain("gh-pages");
  });

  test("the actions that ours uses are pinned to commits", () => {
    const used = ACTION.runs.steps.flatMap(({ uses }) => uses ?? []);
    expect(used).toEqual(Array(4).fill(expect.stringMatching(/@[0-9a-f]{40}$/)));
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
