import { expect, marked, open, tab, test } from "../support/page.js";
import { report, scratch, serve, trace, warplens } from "../support/programs.js";

const against = (run, baseline) => [trace(run), "--baseline", trace(baseline)];
const spill = against("euler/spill", "euler/base-1");
const verdict = (page) => page.getByRole("region", { name: "Verdict" });

test("a report with a baseline opens on the verdict that diff gives, with its causes", async ({ page }) => {
  await open(page, report(...spill));
  const diff = JSON.parse(warplens("diff", ...spill, "--format", "json"));
  await expect(verdict(page).getByRole("heading", { level: 2 })).toHaveText("Regressed");
  await expect(verdict(page)).toContainText(diff.reason, { ignoreCase: true });
  await expect(verdict(page).getByRole("listitem").first()).toContainText(/s_weno.*registers fell from 94 to 32/is);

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
});

test("runs that cannot be compared are shown side by side, without verdicts", async ({ page }) => {
  await open(page, report(...against("euler-mpi/one-file", "euler/base-1")), "tab=compare");
  await expect(verdict(page)).toContainText(/Incomparable.*4 ranks/s);
  await expect(page.getByRole("button", { name: "Routines", pressed: true })).toBeVisible();
  await expect(page.getByRole("region", { name: "Side by side" })).toContainText("s_weno");
  await expect(page.locator(".grid .badge")).toHaveCount(0);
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
