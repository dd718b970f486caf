import { createHash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { card, expect, expectAccessible, marked, open, tab, test, urlKey } from "../support/page.js";
import { ROOT, scratch, serve, trace, warplens } from "../support/programs.js";
import { sha } from "../support/runner.js";

const COMMITS = 24;
const HOSTILE = "<img src=x onerror=alert(1)> ../a&b=c";
const short = (commit) => sha(commit).slice(0, 7);

/**
 * A constructed run. `s_weno` gains 0.6% with each commit, `s_flux` 20% at commit 15, and an edit at commit 10 moves
 * each loop of `s_riemann` to the next one's line.
 */
function constructed(commit, slower = 1) {
  const shift = commit < 10 ? 0 : 50;
  const kernels = [
    [`m_weno_s_weno_${700 + shift}_gpu`, 300 * 1.006 ** commit],
    [`m_riemann_s_riemann_${100 + shift}_gpu`, 100],
    [`m_riemann_s_riemann_${150 + shift}_gpu`, 200],
    ["m_rhs_s_flux_40_gpu", commit < 15 ? 150 : 180],
  ];
  const noise = (name) => 1 + (createHash("sha1").update(`${commit} ${name}`).digest()[0] - 128) / 25_000;
  const traceEvents = [];
  let ts = 0;
  for (let step = 0; step < 8; step++) {
    const start = ts;
    for (const [index, [name, time]] of kernels.entries()) {
      const [dur, correlation] = [time * slower * noise(name), traceEvents.length + 1];
      const args = { correlation, device: 0, stream: 7, grid: [64 << index, 1, 1], block: [128, 1, 1] };
      traceEvents.push({ ph: "X", cat: "cuda_runtime", name: "cudaLaunchKernel", pid: 9, tid: 1, ts, dur: 4, args });
      traceEvents.push({ ph: "X", cat: "kernel", name, pid: 0, tid: 7, ts: ts + 5, dur, args });
      ts += Math.ceil(dur) + 10;
    }
    traceEvents.push({ ph: "X", cat: "user_annotation", name: "TIMESTEP", pid: 9, tid: 1, ts: start, dur: ts - start });
  }
  const path = scratch("constructed.json");
  writeFileSync(path, JSON.stringify({ traceEvents }));
  return path;
}

/** Gives the run's id. */
function publish(folder, input, commit, ...flags) {
  return warplens("publish", input, "--site", folder, "--commit", sha(commit), ...flags).match(/run=(\w+)/)[1];
}

const servers = [];
/** Serves a copy of a site under a path prefix. */
async function host(original) {
  const root = scratch("www");
  const folder = join(root, "some/prefix");
  cpSync(original, folder, { recursive: true });
  writeFileSync(join(root, "index.html"), "Not the site");
  servers.push(await serve(root));
  return { folder, url: `${servers.at(-1).url}/some/prefix/` };
}

/** Forgets the console's errors about files that the test took away. */
function forget404(faults) {
  faults.splice(0, faults.length, ...faults.filter((fault) => !/404|503/.test(fault)));
}

const original = scratch("site");
const runs = {};
let site;

test.beforeAll(async () => {
  for (let commit = 0; commit < COMMITS; commit++) {
    runs[commit] = publish(original, constructed(commit), `main ${commit}`, "--branch", "main", "--case", "nvhpc");
  }
  const pr = ["--branch", "faster-weno", "--pr", "12", "--repository-url", "https://example.org/acme/solver"];
  runs.pr = publish(original, constructed(COMMITS, 1.3), "pr", ...pr, "--case", "nvhpc");
  publish(original, constructed(COMMITS, 2), "pr", ...pr, "--case", "cray");
  runs.hostile = publish(original, trace("halo/base-1"), "pr", ...pr, "--case", HOSTILE);
  site = await host(original);
});

test.afterAll(() => {
  for (const server of servers) server.stop();
});

const points = (page) => page.getByRole("group", { name: "Commits" }).getByRole("link");
const opened = (page) => page.locator("tr:has([aria-expanded=true])");

async function openHistory(page, name) {
  await page.goto(site.url);
  await card(page, "History").getByRole("link", { name: "nvhpc" }).click();
  await page.getByRole("table").getByRole("link", { name, exact: true }).click();
  return card(page, name);
}

test("the index lists runs by branch, pull request and case, and loads no profile", async ({ page }) => {
  const requests = [];
  page.on("request", (request) => requests.push(new URL(request.url()).pathname));
  await page.goto(site.url);
  const commits = card(page, "Runs").locator("tbody");
  await expect(commits).toHaveCount(COMMITS + 1);
  await expect(commits.first()).toContainText(
    new RegExp(`${short("pr")}#12faster-weno.*nvhpc.*regressed.*no baseline`),
  );
  expect(requests.filter((path) => !path.includes("/viewer/"))).toEqual([
    "/some/prefix/",
    "/some/prefix/warplens.json",
  ]);
  await expectAccessible(page);

  await page.getByLabel("Branch").selectOption("main");
  await expect(commits).toHaveCount(COMMITS);
  await page.goBack();
  await expect(page.getByLabel("Branch")).toHaveValue("");
  await page.getByLabel("Pull request").selectOption("12");
  await page.getByLabel("Case").selectOption(HOSTILE);
  await page.reload();
  await expect(commits.getByRole("row")).toHaveCount(2);
  await commits.getByRole("link", { name: HOSTILE }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(HOSTILE);
  await marked(page, "warplens:summary");
  expect(requests.filter((path) => path.includes("/timelines/"))).toEqual([]);
});

test("older runs are read a page at a time", async ({ page }) => {
  const { folder, url } = await host(original);
  const index = JSON.parse(readFileSync(join(folder, "warplens.json"), "utf8"));
  const [oldest, ...others] = index.runs.recent;
  cpSync(join(folder, "warplens.json"), join(folder, "index/0.json"));
  writeFileSync(join(folder, "index/0.json"), JSON.stringify([{ ...oldest, pr: 1 }]));
  writeFileSync(join(folder, "warplens.json"), JSON.stringify({ ...index, runs: { pages: 1, recent: others } }));

  await page.goto(url);
  const commits = card(page, "Runs").locator("tbody");
  await expect(commits).toHaveCount(COMMITS);
  await page.getByRole("button", { name: "Show older runs" }).click();
  await expect(commits).toHaveCount(COMMITS + 1);
  await expect(page.getByRole("button", { name: "Show older runs" })).toHaveCount(0);
  await page.goto(`${url}?anew`);
  await page.getByLabel("Pull request").focus();
  await expect(page.getByLabel("Pull request").getByRole("option")).toContainText(["#12", "#1"]);
  for (const keys of ["pr=1", `commit=${oldest.commit}`]) {
    await page.goto(`${url}?anew=${keys}#v=1&${keys}`);
    await expect(page.getByRole("link", { name: "nvhpc" }).first()).toHaveAttribute("href", `#v=1&run=${oldest.id}`);
  }
});

test("Back finds the list where it was", async ({ page }) => {
  await page.goto(site.url);
  const old = page.locator(`a[href$="run=${runs[2]}"]`);
  await old.click();
  await marked(page, "warplens:summary");
  await page.goBack();
  await expect(old).toBeInViewport();
});

test("a late run and a re-run stay at their commits, and a commit keeps its pull request", async ({ page }) => {
  const folder = scratch("late");
  const commit = (number, input = number, ...flags) =>
    publish(folder, constructed(input), `c${number}`, "--branch", "main", "--parent", sha(`c${number - 1}`), ...flags);
  commit(1);
  publish(folder, constructed(2), "c2", "--branch", "topic", "--pr", "5");
  commit(3, 20, "--accept", "exact fluxes", "--accepted-by", "a maintainer");
  commit(2);
  commit(1, 4);
  const { url } = await host(folder);

  await page.goto(`${url}#v=1&branch=main`);
  const commits = card(page, "Runs").locator("tbody");
  await expect(commits).toContainText([short("c3"), short("c2"), short("c1")]);
  await expect(commits).toContainText([/regressed\s*accepted/, /unchanged/, /superseded/]);
  await card(page, "History").getByRole("link").click();
  await expect(points(page)).toHaveCount(3);
  await expect(page.getByRole("main")).toContainText(`${short("c3")} · Accepted by a maintainer: exact fluxes`);
  for (const length of [8, 12]) {
    await page.goto(`${url}#v=1&commit=${sha("c2").slice(0, length)}`);
    await expect(card(page, "Cases").getByRole("rowheader")).toHaveText(["main", "#5topic"]);
  }
});

test("side by side offers the rows that it leaves out", async ({ page }) => {
  const folder = scratch("wide");
  const traceEvents = Array.from({ length: 8 }, (_, step) => [
    { ph: "X", name: "TIMESTEP", pid: 1, tid: 1, ts: 1000 * step, dur: 990 },
    ...Array.from("abcdefghijklmnopqrstuvwxyzABCD", (name, at) => {
      return { ph: "X", name, pid: 1, tid: 1, ts: 1000 * step + 30 * at + 1, dur: 25 };
    }),
  ]).flat();
  const input = scratch("wide.json");
  writeFileSync(input, JSON.stringify({ traceEvents }));
  for (const name of ["one", "two"]) publish(folder, input, "wide", "--branch", "main", "--case", name);
  await page.goto(`${(await host(folder)).url}#v=1&commit=${sha("wide")}`);
  await page.getByRole("button", { name: "Show all 31" }).click();
  await expect(card(page, "The mean step, side by side").locator("tbody tr")).toHaveCount(31);
});

test("a site that is opened from disk says what it needs", async ({ page, faults }) => {
  await page.goto(pathToFileURL(join(original, "index.html")).href);
  await expect(page.locator("body")).toContainText("warplens serve");
  faults.length = 0;
});

test("a commit's cases stand side by side, down to their routines", async ({ page }) => {
  await open(page, site.url, `run=${runs.pr}`);
  await page.getByRole("link", { name: "All cases" }).click();
  await expect(card(page, "Cases").locator("tbody tr:has(td)")).toContainText([HOSTILE, "cray", "nvhpc"]);
  await expect(page.getByRole("link", { name: "View the pull request" })).toHaveAttribute(
    "href",
    "https://example.org/acme/solver/pull/12",
  );
  const times = card(page, "The mean step, side by side").locator("tbody");
  await page.getByRole("button", { name: "GPU time" }).click();
  const onGpu = await times.innerText();
  await page.getByRole("button", { name: "Host time" }).click();
  await expect.poll(() => times.innerText()).not.toBe(onGpu);
  await page.getByRole("button", { name: "Routines" }).click();
  const flux = page.getByRole("row", { name: "m_rhs_s_flux" });
  await expect(flux.getByRole("cell")).toHaveText(["m_rhs_s_flux", "", /^3[56]\d µs/, /^23\d µs/]);
  await expectAccessible(page);
  await flux.getByRole("link").last().click();
  await expect(opened(page)).toContainText("m_rhs_s_flux");
});

test.describe("history", () => {
  test("a shift is placed at its commit, and a click opens that run at the kernel", async ({ page }) => {
    const chart = await openHistory(page, "s_flux:40");
    await expect(chart.getByRole("listitem")).toHaveText([
      new RegExp(`Shifted by \\+(19|20)\\.\\d% at ${short("main 15")}`),
    ]);
    await expect(chart).toContainText("noise 3%");
    await expect(chart.locator(".ticks span")).toHaveText(Array(3).fill(/^\d\d0 µs$/));
    await expectAccessible(page);
    await points(page).nth(15).click();
    await expect(opened(page)).toContainText("s_flux:40");
    expect(urlKey(page, "run")).toBe(runs[15]);
    await page.goBack();
    await expect(chart).toBeVisible();
  });

  test("a drift shows, though no run tripped on it", async ({ page }) => {
    const { recent } = JSON.parse(readFileSync(join(original, "warplens.json"), "utf8")).runs;
    expect(recent.filter((run) => !run.pr && run.verdict === "regressed").map(({ id }) => id)).toEqual([runs[15]]);
    const chart = await openHistory(page, "s_weno:750");
    await expect(chart).toContainText(/Drifted by \+1[45]\.\d% over 24 commits/);
    await expect(chart).not.toContainText("Shifted");
  });

  test("a kernel is followed though another takes its name", async ({ page }) => {
    const chart = await openHistory(page, "s_riemann:150");
    await expect(points(page)).toHaveCount(COMMITS);
    await expect(chart.getByRole("listitem")).toHaveText([`Renamed at ${short("main 10")}: it was s_riemann:100.`]);
    await page.getByRole("searchbox").fill(":100 RIEMANN");
    await expect(page.getByRole("table").getByRole("link")).toHaveText(["s_riemann:150"]);
    await points(page).first().click();
    await expect(opened(page)).toContainText("s_riemann:100");
  });

  test("a pull request's own names for kernels are known", async ({ page }) => {
    const folder = scratch("renamed");
    publish(folder, constructed(9), "base", "--branch", "main");
    const run = publish(folder, constructed(10), "renames", "--branch", "topic", "--pr", "1");
    await open(page, (await host(folder)).url, `run=${run}&tab=history&q=riemann:200`);
    await expect(page.getByRole("table").locator("tbody tr")).toHaveText([
      /s_riemann:150 s_riemann:200 in this run.*kernel(19|20)\d µs(19|20)\d µs/,
    ]);
  });

  test("a pull request stands after its base branch's runs", async ({ page, faults }) => {
    await open(page, site.url, `run=${runs.pr}`);
    await tab(page, "History").click();
    await expect(points(page)).toHaveCount(COMMITS + 1);
    await expect(points(page).last()).toHaveAccessibleName(new RegExp(`^${short("pr")}.*this run`));
    await expect(page.getByRole("columnheader", { name: "This run" })).toBeVisible();

    await page.goto(`${site.url}#v=1&run=${runs.hostile}&tab=history`);
    await expect(page.getByRole("alert")).toContainText("No history yet");
    forget404(faults);
  });
});

test("a link works before the index knows it, and waits for a deploy", async ({ page, faults }) => {
  const { folder, url } = await host(original);
  const next = scratch("next");
  cpSync(original, next, { recursive: true });
  const run = publish(next, constructed(30), "fresh", "--branch", "main", "--case", "nvhpc");
  await page.clock.install();
  await page.goto(`${url}#v=1&run=${run}&tab=history`);
  await expect(page.getByRole("alert")).toContainText("not here yet");

  await page.route("**/runs/**", (route) => route.fulfill({ status: 503 }), { times: 1 });
  await Promise.all([page.waitForResponse((answer) => answer.status() === 503), page.clock.fastForward(10_000)]);
  await expect(page.getByRole("alert")).toContainText("not here yet");

  for (const part of ["data", "runs"]) cpSync(join(next, part), join(folder, part), { recursive: true });
  await expect(async () => {
    await page.clock.fastForward(10_000);
    await expect(points(page).last()).toHaveAccessibleName(new RegExp(`^${short("fresh")}.*this run`), {
      timeout: 1000,
    });
  }).toPass();
  forget404(faults);
});

test("a server that refuses is not taken for a deploy that is under way", async ({ page, faults }) => {
  await page.route("**/runs/**", (route) => route.fulfill({ status: 403 }));
  await page.goto(`${site.url}#v=1&run=${runs.pr}`);
  await expect(page.getByRole("alert")).toContainText("does not let you read this");
  await expect(page.getByRole("alert")).not.toContainText("deploy");
  faults.length = 0;
});

test("History marks the commit at which the compiler changed", async ({ page }) => {
  const folder = scratch("context");
  for (const [commit, version] of ["24.11", "24.11", "25.3"].entries()) {
    publish(folder, constructed(commit), `c${commit}`, "--branch", "main", "--context", `compiler=${version}`);
  }
  await page.goto((await host(folder)).url);
  await card(page, "History").getByRole("link").click();
  await expect(points(page).last()).toHaveAccessibleName(/compiler.*24\.11.*25\.3/);
  await expect(page.locator(".other-setting")).toHaveCount(1);
});

test("a commit's sizes are in order and told apart on a phone, and each origin has its own study", async ({ page }) => {
  const folder = scratch("sizes");
  for (const size of [8, 1, 2]) {
    publish(folder, trace(`chain/main-${size}`), "both", "--branch", "main");
    publish(folder, trace(`chain/gather-${size}`), "both", "--branch", "topic", "--pr", "5");
  }
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(`${(await host(folder)).url}#v=1&commit=${sha("both")}`);
  const rows = card(page, "Cases").locator("tbody").first().locator("tr:has(td)");
  await expect(rows).toContainText([/52\.7 ms/, /2 ranks/, /8 ranks/], { useInnerText: true });
  await expect(card(page, "Scaling of default on main")).toContainText(/5\d%/);
  await expect(card(page, "Scaling of default in #5")).toContainText("26%");
});

async function download(page) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download" }).click(),
  ]);
  const path = scratch("offline.html");
  await file.saveAs(path);
  return pathToFileURL(path).href;
}

test("a run downloads as one file that opens offline", async ({ page }) => {
  await open(page, site.url, `run=${runs.pr}`);
  await open(page, await download(page), "tab=timeline");
  await marked(page, "warplens:timeline");
  await expect(tab(page, "Compare")).toBeVisible();

  await open(page, site.url, `run=${runs.hostile}`);
  await open(page, await download(page));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(HOSTILE);
});

test("after its timeline has expired, a link keeps its tables and says so", async ({ page, faults }) => {
  const { folder, url } = await host(original);
  warplens("prune", "--site", folder, "--keep-days", "0");
  await open(page, url, `run=${runs[15]}`);
  for (const address of [page.url(), await download(page)]) {
    await open(page, address);
    await tab(page, "Kernels").click();
    await expect(page.getByRole("tabpanel")).toContainText("s_flux:40");
    await tab(page, "Timeline").click();
    await expect(page.getByRole("tabpanel")).toContainText("timeline has expired");
  }
  forget404(faults);
});

test("no page is wider than a phone", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  for (const keys of ["", `commit=${sha("pr")}`, `run=${runs.pr}&tab=history`]) {
    await page.goto(`${site.url}?anew=${keys}#v=1&${keys}`);
    await expect(page.getByRole("table").first()).toBeVisible();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
});

for (const name of ["site", "site-ddbdcbb"]) {
  test(`the links of the stored ${name} open after this release has published to it`, async ({ page, faults }) => {
    const promised = join(ROOT, "fixtures/compat", name);
    const upgraded = scratch("upgraded");
    cpSync(promised, upgraded, { recursive: true });
    publish(upgraded, trace("euler/base-5"), "later", "--branch", "main", "--case", "euler");
    const { url } = await host(upgraded);
    const links = JSON.parse(readFileSync(`${promised}-links.json`, "utf8"));
    for (const [index, { link, shows, opens, charts }] of links.entries()) {
      await page.goto(`${url}?anew=${index}${link}`);
      await expect(page.getByRole("main"), link).toContainText(shows);
      if (opens) await expect(opened(page), link).toContainText(opens);
      if (charts) await expect(card(page, charts), link).toBeVisible();
    }
    forget404(faults);
  });
}
