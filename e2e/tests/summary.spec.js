import { manyRanks } from "../support/constructed.js";
import { card, expect, marked, open, tab, test, urlKey } from "../support/page.js";
import { report, serve, trace, warplens, wlp } from "../support/programs.js";

const euler = () => report(trace("euler/base-1"));

test("the first screen says how long a step takes, where it goes and what to look at", async ({ page }) => {
  await open(page, euler());
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("simulation");
  await expect(card(page, "Verdict")).toContainText(/A step takes [\d.]+ ms.*The step is TIMESTEP: 40 steps/);
  const shares = await card(page, "Verdict").locator(".breakdown dd b").allTextContents();
  expect(Math.abs(shares.reduce((sum, share) => sum + Number.parseFloat(share), 0) - 100)).toBeLessThan(2);

  const { rows } = JSON.parse(warplens("stats", trace("euler/base-1"), "--table", "findings", "--format", "json"));
  await expect(card(page, "Findings").locator(".story p")).toHaveText(rows.map((row) => row.text));
  await expect(card(page, "Top routines").getByRole("listitem").first()).toContainText(/s_weno.*25%/);
  await expect(card(page, "Top kernels").getByRole("link").nth(1)).toHaveAccessibleName("s_flux_difference:1064");
});

test("the first screen needs only the head of the file", async ({ page }) => {
  const server = await serve(wlp(trace("euler/base-1")));
  try {
    const manifest = (await (await fetch(server.url)).text()).match(/id="warplens-manifest".*?>(.*?)</)[1];
    const [, ...later] = JSON.parse(manifest).run;
    expect(later.length).toBeGreaterThan(0);
    // These requests are never answered.
    for (const piece of later) await page.route(`${server.url}/${piece.url}`, () => {});
    await open(page, `${server.url}/`);
    await expect(card(page, "Top kernels")).toContainText("s_weno");
    await expect(card(page, "Ranges").getByRole("button", { name: "TIMESTEP" }).first()).toBeVisible();
  } finally {
    server.stop();
  }
});

test("a tab without data is absent, and the summary names the flag that records it", async ({ page }) => {
  await open(page, report(trace("halo/base-1")));
  await expect(page.getByRole("tab")).toHaveText([
    "Summary",
    "Timeline",
    "Ranges",
    "MPI",
    "Ranks",
    "Critical path",
    "Messages",
    "Collectives",
  ]);
  await expect(card(page, "Verdict")).toContainText("To see GPU work, record with nsys --trace=cuda");
  await expect(card(page, "About this run")).toContainText("--trace=osrt");
});

test("a finding and a step each lead to the timeline", async ({ page }) => {
  await open(page, euler());
  await card(page, "Findings").getByRole("link", { name: "Show in timeline" }).first().click();
  await expect(tab(page, "Timeline")).toHaveAttribute("aria-selected", "true");
  await marked(page, "warplens:timeline");
  const finding = urlKey(page, "t");

  await page.goBack();
  await page.getByRole("link", { name: /^Step 1: .*warm-up/ }).focus();
  await page.keyboard.press("End");
  await expect(card(page, "Time of each step").locator(".readout")).toContainText("Step 40:");
  await page.keyboard.press("Enter");
  await expect(tab(page, "Timeline")).toHaveAttribute("aria-selected", "true");
  expect(urlKey(page, "t")).not.toBe(finding);
});

test("the icicle shows host and GPU time, zooms, and leads to the tree", async ({ page }) => {
  await open(page, euler());
  const bar = (chart, name) => page.getByRole("group", { name: chart }).getByRole("button", { name });
  const width = async (chart, name) => (await bar(chart, name).boundingBox()).width;
  expect(await width("On the host", "RHS-COMM-PACKBUF")).toBeGreaterThan(400);
  expect(await width("Launched on the GPU", "RHS-WENO")).toBeGreaterThan(200);

  await bar("On the host", "RHS-COMMUNICATION").click();
  await page.reload();
  await expect(bar("Launched on the GPU", "RHS-WENO")).toHaveCount(0);
  expect(await width("On the host", "RHS-COMMUNICATION")).toBe(await width("On the host", "TIMESTEP-SUBSTEP"));
  await page.getByRole("link", { name: "Open in table" }).click();
  await expect(page.getByRole("button", { expanded: true })).toHaveText("RHS-COMMUNICATION");
});

test("CPU samples are in the icicle", async ({ page }) => {
  await open(page, report(trace("fortran/advect-samples")));
  await expect(page.getByRole("group", { name: "On the host" })).toContainText("s_limit");
});

test("the late rank is named, and a balanced run has none", async ({ page }) => {
  await open(page, report(trace("euler-mpi/slow-rank2")));
  await expect(card(page, "Ranks").getByRole("listitem").filter({ hasText: "late" })).toContainText(["rank 2"]);
  await open(page, report(trace("euler-mpi/one-file")));
  await expect(card(page, "Ranks").getByRole("listitem")).toHaveCount(4);
  await expect(card(page, "Ranks")).not.toContainText("late");
});

test("with 1,024 ranks the late one leads a short list, and the table finds any", async ({ page }) => {
  await open(page, report(manyRanks(1024, 700)));
  await expect(card(page, "Busiest ranks").getByRole("listitem")).toHaveCount(8);
  await expect(card(page, "Busiest ranks").getByRole("listitem").first()).toContainText(/rank 700\s*late/);
  await page.getByRole("link", { name: "All 1,024" }).click();
  await expect(page.getByRole("table", { name: "ranks" })).toHaveAttribute("aria-rowcount", "1025");
  await page.getByRole("searchbox").fill("1023");
  await expect(page.getByRole("rowheader")).toHaveText(["rank 1023"]);
  await page.getByRole("rowheader").click();
  const link = page.getByRole("link", { name: "Show in timeline" });
  await expect(link).toHaveAttribute("href", /rank=1023/);
  await link.click();
  await marked(page, "warplens:timeline");
});
