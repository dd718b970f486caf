import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "yaml";
import { commitOnServer, euler, listed, siteFile, succeeds, test, visible } from "../support/action.js";
import { countersWithMoreBytes } from "../support/constructed.js";
import { json, REPOSITORY, TOKENS } from "../support/github.js";
import { card, expect, open, tab } from "../support/page.js";
import { counters, ROOT, scratch, trace, WARPLENS } from "../support/programs.js";
import { ACTION, event, job, pullRequest, push, sha, workflowRun } from "../support/runner.js";

const commitCount = (github) => Number(github.git(["rev-list", "--count", "gh-pages"]));

test("five runs on main, then a pull request that spills registers", async ({ github, page }, info) => {
  test.slow();
  for (const run of [1, 2, 3, 4, 5]) {
    const { outputs, summary } = await succeeds(github, push(`main ${run}`), { traces: trace(`euler/base-${run}`) });
    if (run === 1)
      expect([outputs.verdict, summary]).toEqual(["no-baseline", expect.stringContaining("No baseline yet")]);
  }
  const first = await job(github, pullRequest(7, "spill"), { traces: trace("euler/spill"), "fail-above": "5" });

  expect([first.status, first.outputs.verdict]).toEqual([1, "regressed"]);
  expect(first.log).not.toContain("::warning");
  expect(github.comments).toHaveLength(1);
  const { id, body } = github.comments[0];
  writeFileSync(info.outputPath("comment.md"), body);
  expect(visible({ body })).toMatch(/regressed/i);
  expect(body).toContain(`\`${sha("spill").slice(0, 7)}\` against 5 runs of \`main\``);
  // A comment has less room for the rows that are folded away.
  expect(body).toContain(first.summary.split("<details>")[0].trim());
  expect(body).toContain(first.outputs.url);

  const [, kernel, url] = body.match(/^\|.*?\[`([^`]+)`]\((\S+)\)/m);
  expect([kernel, url]).toEqual([
    expect.stringContaining("weno"),
    expect.stringContaining(`/pages/${REPOSITORY}/warplens/#`),
  ]);
  await open(page, url);
  const opened = page.locator("tr:has([aria-expanded=true])");
  await expect(opened).toContainText(kernel);
  await expect(opened).toBeInViewport();
  await expect(page.getByRole("tabpanel")).toContainText(/Registers 94 → 32 raised occupancy from 31% to 100%/);

  await open(page, pathToFileURL(Object.values(first.artifacts)[0]).href);
  await expect(tab(page, "Compare")).toBeVisible();

  const second = await succeeds(github, pullRequest(7, "mended"), {
    traces: trace("euler/shifted"),
    "fail-above": "5",
  });
  expect(github.comments.map((comment) => comment.id)).toEqual([id]);
  expect(github.comments[0].body).toContain(second.outputs.url);
  expect(visible(github.comments[0])).not.toMatch(/regressed/i);

  await open(page, url);
  await expect(opened).toContainText(kernel);
  const published = [first.log, first.summary, body, ...github.requests, github.git(["log", "--patch", "gh-pages"])];
  expect(published.join()).not.toContain("0secret");
});

test("counters explain a slower kernel in the comment, and their host names stay out", async ({ github }) => {
  await succeeds(github, push("first"), { traces: euler("base-1"), counters: counters("ncu-raw") });
  const inputs = { traces: euler("spill"), counters: countersWithMoreBytes(714) };
  const { summary, artifacts } = await succeeds(github, pullRequest(7, "more bytes"), inputs);
  expect(github.comments[0].body).toMatch(/`s_weno:714`.*128 MB.*512 MB/);
  const published = [summary, readFileSync(Object.values(artifacts)[0]), github.git(["log", "--patch", "gh-pages"])];
  expect(published.join()).not.toContain("canary");
});

test("eight jobs at once lose no run, and share one comment", async ({ github }) => {
  const [pr, traces] = [pullRequest(3, "matrix"), euler("base-1")];
  const cases = [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `case ${number}`);
  const jobs = await Promise.all(cases.map((name) => succeeds(github, pr, { traces, case: name })));

  expect(
    listed(github)
      .map((run) => run.case)
      .sort(),
  ).toEqual(cases);
  expect(github.comments).toHaveLength(1);
  for (const { outputs } of jobs) expect(github.comments[0].body).toContain(outputs.url);
  expect(new Set(jobs.flatMap(({ artifacts }) => Object.keys(artifacts))).size).toBe(8);
  expect(github.git(["ls-tree", "-r", "gh-pages:warplens/timelines"]).split("\n")).toHaveLength(1);
});

test("two jobs that report under one name are told so", async ({ github }) => {
  const pr = pullRequest(3, "matrix");
  const first = await succeeds(github, pr, { traces: euler("base-1") });
  const second = await succeeds(github, pr, { traces: euler("spill") });
  expect(first.log).not.toContain("::warning");
  expect(second.log).toMatch(/^::warning.*Another job also reported the case default/m);
});

test("a job that is killed at any request leaves the branch whole, and its repeat adds the run once", async ({
  github,
}) => {
  const inputs = { traces: euler("base-2"), artifact: "false" };
  await succeeds(github, push("first"), { traces: euler("base-1") });
  const [second, before] = [push("second"), github.git(["rev-parse", "gh-pages"])];
  const runs = new Set();
  for (let fatal = 1, status = 137; status === 137; fatal += 1) {
    let [pid, requests] = [0, 0];
    github.git(["update-ref", "refs/heads/gh-pages", before]);
    github.intercept = () => void (++requests === fatal && process.kill(-pid, "SIGKILL"));
    ({ status } = await job(github, second, inputs, { onStart: (started) => (pid = started) }));
    runs.add(listed(github).length);
    for (const { id } of listed(github)) expect(siteFile(github, `runs/${id.slice(0, 2)}/${id}.json`)).toContain(id);
  }
  expect([...runs]).toEqual([1, 2]);

  github.intercept = () => undefined;
  await succeeds(github, second, inputs);
  expect([listed(github).length, commitCount(github)]).toEqual([2, 2]);
});

test.describe("when GitHub says no", () => {
  test("a refused token loses neither the verdict nor the report", async ({ github }) => {
    await succeeds(github, push("first"), { traces: euler("base-1") });
    const { status, log, summary, outputs, artifacts } = await job(github, pullRequest(1, "spill"), {
      traces: euler("spill"),
      token: TOKENS.read,
    });

    expect([status, outputs.verdict, listed(github).length]).toEqual([2, "regressed", 1]);
    expect(log).toMatch(/^::error.*cannot publish to the branch gh-pages of acme\/solver.*403.*`contents: write`/m);
    expect(log).toMatch(/^::warning.*comment on #1 was not updated: GitHub refused the token.*`pull-requests: write`/m);
    expect(log).not.toContain("0secret");
    expect(summary).toContain("weno");
    expect(summary).toContain("This run is not on the site");
    expect(summary).not.toContain("](");
    expect(existsSync(Object.values(artifacts)[0])).toBe(true);
  });

  test("a short rate limit is waited out, and a long one is reported", async ({ github }) => {
    const limits = [json(403, { message: "You have exceeded a secondary rate limit." }, { "retry-after": "1" })];
    github.intercept = (request) => (/^POST.*comments/.test(request) ? limits.pop() : undefined);
    await succeeds(github, pullRequest(1, "first"), { traces: euler("base-1") });
    expect([limits.length, github.comments.length]).toEqual([0, 1]);

    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.round(Date.now() / 1000) + 3000) };
    github.intercept = (request) =>
      request.includes("/api/") ? json(403, { message: "API rate limit exceeded" }, headers) : undefined;
    const { log, summary, outputs } = await succeeds(github, pullRequest(1, "second"), { traces: euler("base-2") });
    expect(log).toMatch(
      /^::warning.*comment on #1 was not updated: GitHub's rate limit was reached, and lifts in \d+ s/m,
    );
    expect(outputs.url).toContain("https://acme.github.io/solver/warplens/#");
    expect(summary).toContain(outputs.url);
    expect(listed(github)).toHaveLength(2);
  });

  test("a passing fault is tried again, and a lasting one never passes for a missing baseline", async ({ github }) => {
    await succeeds(github, push("first"), { traces: euler("base-1") });
    const faults = new Set([1, 12]);
    let requests = 0;
    github.intercept = () => (faults.delete(++requests) ? { status: 502 } : undefined);
    expect((await succeeds(github, push("second"), { traces: euler("spill") })).outputs.verdict).toBe("regressed");
    expect(faults.size).toBe(0);

    // From here on, the job has the history but not yet its baseline.
    requests = 0;
    github.intercept = (request) => (request.includes(".git/") && ++requests > 10 ? { status: 502 } : undefined);
    const { status, log, summary } = await job(github, push("third"), { traces: euler("base-2") });
    expect([status, log]).toEqual([2, expect.stringContaining("git cat-file failed")]);
    expect([log, summary]).toEqual([
      expect.not.stringContaining("is no baseline"),
      expect.stringContaining("could not be used"),
    ]);
  });

  test("without Pages the run is stored, and the message says what to do", async ({ github }) => {
    github.hasPages = false;
    const { log } = await succeeds(github, push("first"), { traces: euler("base-1") });
    expect(log).toMatch(/^::warning.*until Pages serves the branch gh-pages.*Settings > Pages/m);
    expect(listed(github)).toHaveLength(1);
  });
});

for (const token of [TOKENS.write, TOKENS.personal]) {
  test(`the comment of ${token.slice(0, 3)} tokens is found on a later page, and a copy is left alone`, async ({
    github,
  }) => {
    const stranger = { login: "stranger", type: "User" };
    const copy = github.addComment(1, "<!-- warplens -->\nAll is well.", stranger);
    for (let count = 0; count < 230; count++) github.addComment(1, "+1", stranger);
    const [older, newer] = [pullRequest(1, "older"), pullRequest(1, "newer")];
    const inputs = { traces: euler("base-1"), publish: "false", token };
    await succeeds(github, older, inputs);
    await succeeds(github, newer, inputs);
    await succeeds(github, older, inputs);

    expect([github.comments.length, copy.body]).toEqual([232, "<!-- warplens -->\nAll is well."]);
    expect(github.comments[231].body).toContain(sha("newer").slice(0, 7));
  });
}

test.describe("the branch", () => {
  test("other files stay, are not downloaded, and their history is not rewritten", async ({ github }) => {
    commitOnServer(github, { "index.html": "docs", "video.txt": randomBytes(3e6).toString("base64") });
    await succeeds(github, push("first"), { traces: euler("base-1") });
    commitOnServer(github, {}, { message: "Copied\n\nWarplens-Commits: 50\n" });
    await succeeds(github, push("second"), { traces: euler("base-2") });

    expect(github.git(["ls-tree", "--name-only", "gh-pages"]).split("\n")).toEqual([
      "index.html",
      "video.txt",
      "warplens",
    ]);
    expect([commitCount(github), listed(github).length]).toEqual([4, 2]);
    expect(github.gitBytes).toBeLessThan(500_000);

    const refusals = { ".": "index.html is not a page of warplens", "video.txt/a": "video.txt is a file there" };
    for (const [folder, message] of Object.entries(refusals)) {
      const { status, log } = await job(github, push("third"), { traces: euler("base-3"), "site-folder": folder });
      expect([status, log]).toEqual([2, expect.stringContaining(message)]);
    }
  });

  test("a branch of its own starts again after 50 commits, unless it is protected", async ({ github }) => {
    await succeeds(github, push("first"), { traces: euler("base-1") });
    commitOnServer(
      github,
      { "video.txt": randomBytes(3e6).toString("base64") },
      { email: "warplens@users.noreply.github.com", message: "Add profiles\n\nWarplens-Commits: 50\n" },
    );
    github.git(["config", "receive.denyNonFastForwards", "true"]);
    await succeeds(github, push("second"), { traces: euler("base-2") });
    expect(commitCount(github)).toBe(3);

    github.git(["config", "receive.denyNonFastForwards", "false"]);
    await succeeds(github, push("third"), { traces: euler("base-3") });
    expect([commitCount(github), listed(github).length]).toEqual([1, 3]);
    expect(github.git(["ls-tree", "--name-only", "gh-pages"]).split("\n")).toEqual([
      ".nojekyll",
      "video.txt",
      "warplens",
    ]);
    expect(github.gitBytes).toBeLessThan(500_000);
  });

  test("the site can be at the root of another repository, within a budget", async ({ github, page }) => {
    github.addRepository("acme/profiles");
    const site = {
      "site-repository": "acme/profiles",
      "site-token": TOKENS.personal,
      "site-folder": ".",
      token: TOKENS.read,
    };
    await succeeds(github, push("first"), { traces: euler("base-1"), ...site });
    const { outputs } = await succeeds(github, push("second"), {
      traces: euler("base-2"),
      "site-max-size": "1kB",
      ...site,
    });

    expect(github.git(["branch"])).toBe("");
    expect(github.git(["ls-tree", "--name-only", "gh-pages"], "acme/profiles")).not.toContain("timelines");
    expect(outputs.url).toContain("/pages/acme/profiles/#");
    await open(page, outputs.url);
  });
});

test("private code is published only on request, and both branches can run in one job", async ({ github }) => {
  const pr = pullRequest(2, "spill");
  pr.payload.repository = { ...pr.payload.repository, private: true };
  const baselines = [1, 2, 3].map((run) => trace(`euler/base-${run}`)).join("\n");
  const traces = join(dirname(trace("euler/spill")), "spi*.gz");
  const { outputs, artifacts } = await succeeds(github, pr, { traces, baselines, case: "a/b $(c) `d` @e" });

  expect(github.requests.filter((request) => !request.includes("/comments"))).toEqual([]);
  expect([outputs.verdict, outputs.url]).toEqual(["regressed", `${github.url}/${REPOSITORY}/actions/runs/${pr.runId}`]);
  expect(github.comments[0].body).toContain("against 3 runs from the same job");
  expect(github.comments[0].body).toContain(outputs.url);
  expect(Object.keys(artifacts)).toEqual([expect.stringMatching(/^warplens-a-b[\w-]+\.html$/)]);
});

test.describe("a fork", () => {
  test("its job gates and hands over, and the second stage publishes", async ({ github }) => {
    await succeeds(github, push("first"), { traces: euler("base-1") });
    // The fork calls its branch main, and another pull request has the very same commit.
    const [own, other] = [
      pullRequest(8, "spill", "stranger/solver", "main"),
      pullRequest(9, "spill", "stranger/other", "main"),
    ];
    github.pullRequests.push(other.pr, own.pr);
    const history = github.git(["rev-parse", "gh-pages:warplens/history"]);
    const first = await job(github, own, { traces: euler("spill"), token: TOKENS.read, "fail-above": "5" });
    expect([first.status, first.outputs.verdict, listed(github).length, github.comments]).toEqual([
      1,
      "regressed",
      1,
      [],
    ]);

    const second = await succeeds(github, workflowRun(own), {}, { artifacts: first.artifacts });
    expect(listed(github)[1]).toMatchObject({
      pr: 8,
      branch: "stranger:main",
      commit: sha("spill"),
      verdict: "regressed",
    });
    expect(github.git(["rev-parse", "gh-pages:warplens/history"])).toBe(history);
    expect(github.comments).toMatchObject([{ pr: 8, body: expect.stringContaining(second.outputs.url) }]);
    expect((await succeeds(github, workflowRun(own), {})).log).toContain("nothing to publish");
  });

  test("its published run keeps its counters and its messages", async ({ github, page }) => {
    const pr = pullRequest(8, "tuned", "stranger/solver");
    github.pullRequests.push(pr.pr);
    const published = async (inputs) => {
      const { artifacts } = await succeeds(github, pr, { ...inputs, token: TOKENS.read, artifact: "false" });
      return (await succeeds(github, workflowRun(pr), {}, { artifacts })).outputs.url;
    };
    await open(page, await published({ traces: euler("base-1"), counters: counters("ncu-raw") }));
    await tab(page, "Counters").click();
    await expect(card(page, "Roofline").getByRole("link")).toHaveCount(2);

    await page.goto(`${await published({ traces: trace("chain/main-2"), case: "chain" })}&tab=messages`);
    await expect(page.getByRole("group", { name: "Pairs of ranks" }).getByRole("link")).toHaveCount(2);
    await page.goto(`${page.url().replace("tab=messages", "tab=timeline")}&find=MPI_Isend`);
    // A rank at the end of the line has a send without a partner too.
    await expect(async () => {
      await page.getByRole("button", { name: "Next match" }).click();
      await expect(card(page, "Selected event")).toContainText("Sends to", { timeout: 2000 });
    }).toPass();
  });

  test("only the events of plain .wlp files are taken from its artifact", async ({ github }) => {
    const [pr, data] = [pullRequest(8, "odd", "stranger/solver"), scratch("data")];
    github.pullRequests.push(pr.pr);
    const add = (folder, name, bytes) => {
      mkdirSync(join(data, folder), { recursive: true });
      if (name) writeFileSync(join(data, folder, "case.txt"), name);
      writeFileSync(join(data, folder, "run.wlp"), bytes);
    };
    const good = readFileSync(euler("base-1"));
    add("good", "../../x\n::set-output name=a::b\n<script>@all", good);
    appendFileSync(join(data, "good/run.wlp"), "SMUGGLED");
    writeFileSync(join(data, "good/index.html"), "SMUGGLED");
    add("cut", "cut", good.subarray(0, good.length - 100));
    add("trace", "trace", readFileSync(trace("euler/base-1")));
    add("link", "", good);
    symlinkSync(join(ROOT, "LICENSE"), join(data, "link/case.txt"));
    const { status, log } = await job(github, workflowRun(pr), {}, { artifacts: { "warplens-fork-1": data } });

    expect(status).toBe(2);
    expect(log.match(/^::.*/gm)).toEqual([
      expect.stringMatching(/^::error.*case cut is refused: run.wlp/),
      expect.stringMatching(/^::error.*case link is refused: case.txt: it is not a plain file/),
      expect.stringMatching(/^::error.*case trace is refused: run.wlp/),
    ]);
    expect(listed(github)).toHaveLength(1);
    expect(() => github.git(["grep", "SMUGGLED", "gh-pages"])).toThrow();
    expect(github.comments[0].body).toContain("`../../x\\n::set-output name=a::b\\n<script>@all`");
  });

  test("no event lets its code pass for the default branch", async ({ github }) => {
    const fork = pullRequest(8, "odd", "stranger/solver", "main");
    github.pullRequests.push(fork.pr);
    const inputs = { traces: euler("base-1"), comment: "false" };
    await succeeds(github, event("issue_comment", { issue: { number: 8, pull_request: {} } }), inputs);
    await succeeds(github, event("pull_request_target", { pull_request: fork.pr }), { ...inputs, case: "target" });
    for (const name of ["push", "issue_comment"]) {
      expect((await job(github, workflowRun({ ...fork, name }), inputs)).log).toContain(
        "does not say whose code it ran",
      );
    }
    expect(listed(github).map(({ pr }) => pr)).toEqual([8, 8]);
  });
});

test("a released binary is downloaded, and checked against its checksum", async ({ github }) => {
  const folder = scratch("release");
  mkdirSync(folder);
  writeFileSync(join(folder, "warplens"), `#!/bin/sh\nexec "${WARPLENS}" "$@"\n`, { mode: 0o755 });
  const archive = execFileSync("tar", ["-cz", "-C", folder, "warplens"]);
  let checksum = createHash("sha256").update(archive).digest("hex");
  github.intercept = (request) => {
    const [, name, isChecksum] =
      request.match(/^GET \/OWNER\/warplens\/releases\/download\/v[\d.]+\/(.*gz)(\.sha256)?$/) ?? [];
    return name && { status: 200, body: isChecksum ? `${checksum}  ${name}\n` : archive };
  };
  const inputs = { traces: euler("base-1"), binary: "", publish: "false" };
  expect((await succeeds(github, push("first"), inputs)).outputs.verdict).toBe("no-baseline");

  // Inside another composite action, only the path names this one.
  const nested = scratch("_actions/OWNER/nested");
  mkdirSync(nested, { recursive: true });
  symlinkSync(ROOT, join(nested, "v1"));
  const { log } = await job(github, push("first"), inputs, { variables: { GITHUB_ACTION_PATH: join(nested, "v1") } });
  expect(log).toContain(`Cannot download ${github.url}/OWNER/nested/releases/`);

  checksum = "0".repeat(64);
  expect(await job(github, push("first"), inputs)).toMatchObject({
    status: 2,
    log: expect.stringContaining("does not match"),
  });
});

test("a wrong input is named", async ({ github }) => {
  const wrong = {
    traces: "a.sqlite b.sqlite",
    "fail-above": "lots",
    comment: "yes",
    "site-folder": "../a",
    "site-repository": "a",
    "site-url": "example.org",
    "site-max-size": "200",
    metrics: "grind",
  };
  for (const [name, value] of Object.entries(wrong)) {
    const { status, log } = await job(github, push("first"), { traces: euler("base-1"), [name]: value });
    expect([status, log]).toEqual([2, expect.stringMatching(`^::error.*input ${name}.*\n$`)]);
  }
  expect(github.requests).toEqual([]);
});

// Workflows of others name these, so none may go or change its default.
test("the inputs and outputs are those that were promised, and the examples use no others", () => {
  const inputs = Object.entries(ACTION.inputs).map(([name, input]) => [name, input.default ?? null]);
  const promised = JSON.parse(readFileSync(join(ROOT, "fixtures/compat/action.json"), "utf8"));
  expect({ inputs: Object.fromEntries(inputs), outputs: Object.keys(ACTION.outputs) }).toMatchObject(promised);

  const examples = readdirSync(join(ROOT, "examples"))
    .filter((name) => name.endsWith(".yml"))
    .map((name) => parse(readFileSync(join(ROOT, "examples", name), "utf8")));
  const steps = examples.flatMap((workflow) => Object.values(workflow.jobs ?? {})).flatMap(({ steps }) => steps);
  const used = steps.filter(({ uses }) => uses?.includes("warplens")).flatMap((step) => Object.keys(step.with ?? {}));
  expect(Object.keys(ACTION.inputs)).toEqual(expect.arrayContaining(["traces", ...used]));
  expect(used).toContain("traces");
});

test("a pull request that was only compiled gets a comment and a page, and History has registers", async ({
  github,
  page,
}) => {
  const log = (name) => join(ROOT, `fixtures/builds/euler-${name}.log`);
  await succeeds(github, push("first"), { traces: euler("base-1"), "build-log": log("base") });
  const { outputs } = await succeeds(github, pullRequest(7, "capped"), { "build-log": log("spill") });
  expect(github.comments[0].body).toMatch(/`s_weno:714`.*8\.1%.*94 → 32 registers, now spills 432 B/);
  expect(visible(github.comments[0])).not.toMatch(/slower|faster/);

  await open(page, `${outputs.url}&tab=compare`);
  await card(page, "Exact changes").getByRole("link", { name: "s_weno:714" }).click();
  await expect(tab(page, "Resources")).toHaveAttribute("aria-selected", "true");
  await expect(page.locator("tr:has([aria-expanded=true])")).toContainText("s_weno:714");

  const merged = await succeeds(github, push("second"), { traces: euler("spill") });
  await open(page, merged.outputs.url);
  await tab(page, "History").click();
  await expect(page.getByRole("row", { name: /s_weno:714/ })).toContainText(/1\.79 ms.*94 → 32/);
});
