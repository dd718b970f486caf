import { server } from "../support/constructed.js";
import { card, expect, marked, open, tab, test } from "../support/page.js";
import { report, scratch, serve, trace, warplens } from "../support/programs.js";

const against = (run, baseline) => [trace(run), "--baseline", trace(baseline)];
const spill = against("euler/spill", "euler/base-1");
const verdict = (page) => page.getByRole("region", { name: "Verdict" });

test("a report with a baseline opens on the verdict that diff gives, with its causes", async ({ page }) => {
  await open(page, report(...spill));
  const diff = JSON.parse(warplens("diff", ...spill, "--format", "json"));
  await expect(verdict(page).getByRole("heading", { level: 2 })).toHaveText("Regressed");
  await expect(verdict(page)).toContainText(diff.reason, { ignoreCase: true });
  await expect(verdict(page).getByRole("listitem").first()).toContainText(
    /s_weno.*Registers 94 → 32.*384 B more local memory/s,
  );

  await open(page, report(...against("euler/shifted", "euler/base-1")));
  await expect(verdict(page).getByRole("heading", { level: 2 })).toHaveText("Unchanged");
});

test("a changed row opens to its distribution and launch shapes before and after", async ({ page }) => {
  await open(page, report(...spill));
  await verdict(page).getByRole("link", { name: "s_weno" }).first().click();
  await expect(tab(page, "Compare")).toHaveAttribute("aria-selected", "true");
  const details = page.locator(".details");
  await expect(details.locator(".histogram b")).toHaveText(["Baseline", "This run"]);
  await expect(details.getByRole("row", { name: /^Baseline/ })).toContainText("94");
  await expect(details.getByRole("row", { name: /^This run/ })).toContainText("32");
  await expect(details).toContainText("m_weno_s_weno_821_gpu → m_weno_s_weno_833_gpu");
  await details.getByRole("link", { name: "Show in timeline" }).click();
  await expect(tab(page, "Timeline")).toHaveAttribute("aria-selected", "true");
});

test("the list opens on the kind of row that changed", async ({ page }) => {
  await open(page, report(...against("euler/hostcopy", "euler/base-1")), "tab=compare");
  await expect(page.getByRole("button", { name: "Memory", pressed: true })).toBeVisible();
  await expect(page.locator(".grid .row").first()).toContainText(/device to host\s*\+.*regressed/);
  await page.getByRole("button", { name: "Kernels" }).click();
  await expect(page.getByRole("row", { name: "s_weno" }).first()).toContainText("unchanged");
});

test("the tree is coloured by change, and each run has a step on a timeline", async ({ page }) => {
  await open(page, report(...spill), "tab=compare");
  const bar = (name) => page.getByRole("group", { name: "Launched on the GPU" }).getByRole("button", { name });
  await expect(bar("RHS-WENO")).toHaveAttribute("style", /worse/);
  await expect(bar("RHS-CONVERT")).not.toHaveAttribute("style", /worse|better/);
  await page.getByRole("region", { name: "A typical step of each" }).scrollIntoViewIfNeeded();
  await marked(page, "warplens:timeline");
  for (const name of ["Baseline", "This run"]) {
    await expect(page.getByRole("group", { name, exact: true }).locator("canvas").first()).toBeVisible();
  }
  const steps = card(page, "A typical step of each");
  await expect(steps).toContainText("On one scale");
  await steps.locator("canvas").first().press("d");
  await steps.locator("canvas").first().press("w");
  await expect(steps).toContainText("Zoomed to different scales");
  await steps.locator("canvas").last().press("w");
  await expect(steps).toContainText("On one scale");
});

test("runs that cannot be compared are shown side by side, without verdicts", async ({ page }) => {
  await open(page, report(...against("euler-mpi/one-file", "euler/base-1")), "tab=compare");
  await expect(verdict(page)).toContainText(/Incomparable.*4 ranks/s);
  await expect(page.getByRole("button", { name: "Routines", pressed: true })).toBeVisible();
  await expect(page.getByRole("region", { name: "Side by side" })).toContainText("s_weno");
  await expect(page.locator(".grid .badge")).toHaveCount(0);
  await expect(page.locator(".icicle [style*=worse], .icicle [style*=better]")).toHaveCount(0);
});

test("host rows that moved under an unchanged verdict say that they do not count", async ({ page }) => {
  await open(page, report(...against("chain/gather-2", "chain/main-2")), "tab=compare");
  await expect(verdict(page)).toContainText("No change beyond noise");
  await page.getByRole("button", { name: "MPI", exact: true }).click();
  await expect(page.getByRole("row", { name: "MPI_Waitall" })).toContainText("regressed");
  await expect(page.getByText("do not count towards the verdict")).toBeVisible();
});

test("a kernel keeps its colour when an edit renames it", async ({ page }) => {
  const color = async (url, name) => {
    await open(page, url, "tab=kernels");
    const swatch = page.getByRole("button", { name }).locator(".swatch");
    return swatch.evaluate((swatch) => getComputedStyle(swatch).backgroundColor);
  };
  const before = await color(report(trace("euler/base-1")), "s_weno:821");
  expect(await color(report(...spill), "s_weno:833")).toBe(before);
  expect(await color(report(...spill), "s_tvd_rk")).not.toBe(before);
});

test("a link to a removed row opens it", async ({ page }) => {
  const site = scratch("site");
  const publish = (name) => warplens("publish", trace(name), "--site", site, "--commit", name, "--branch", "main");
  publish("euler/longer");
  const [, keys] = publish("euler/cuda-only").match(/\[`SAVE-DATA`]\(index.html#v=1&(\S+)\)/);
  const server = await serve(site);
  await open(page, server.url, keys);
  await expect(page.locator("tr:has([aria-expanded=true])")).toContainText(/SAVE-DATA.*removed/);
  server.stop();
});

test("sampled routines are compared", async ({ page }) => {
  await open(page, report(...against("fortran/advect-samples", "fortran/advect-samples")), "tab=compare");
  await page.getByRole("button", { name: "CPU routines" }).click();
  await expect(page.locator(".grid .row").first()).toContainText("unchanged");
});

test("each loop has its figure, its share of the run and its own tables", async ({ page }) => {
  await open(page, report(server(12_000), "--baseline", server(10_000)));
  await expect(verdict(page)).toContainText(/prefill is 19\.9% slower, between \S+ and \S+/i);
  await expect(verdict(page).locator(".figures > div").last()).toContainText(/prefill, per step\+19\.9%.* to \+/);

  await expect(card(page, "Phases of the run")).toContainText(/prefill.*5 steps.*decode.*100 steps/s);
  await card(page, "Phases of the run").getByRole("link", { name: "prefill" }).click();
  await expect(page.locator(".grid .label")).toHaveText(["gemm"]);
  await page.getByRole("button", { name: "decode" }).click();
  await expect(page.locator(".grid .label")).toHaveText(["gemv"]);

  await tab(page, "Compare").click();
  await page.getByRole("button", { name: "Phases" }).click();
  await expect(page.getByRole("row", { name: "prefill" })).toContainText("regressed");
});
