// Where links and buttons lead, and what the page keeps or lets go on the way.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { card, expect, open, tab, test, urlKey } from "../support/page.js";
import { counters, ROOT, report, scaling, scratch, trace, wlp } from "../support/programs.js";
import { constructedTrace, openTimeline, pointAt } from "../support/timeline.js";

const lane = (page, name) => page.locator(".timeline-names").getByRole("button", { name, exact: true });
const pytorch = () => report(join(ROOT, "fixtures/nsys/pytorch/kineto.json.gz"));

async function expectUnfolded(page, name) {
  await expect(lane(page, name)).toHaveAttribute("aria-expanded", "true");
  await expect(lane(page, name)).toBeInViewport();
}

test("the critical path leads to its rank, from its tab, its rows and anywhere on the timeline", async ({ page }) => {
  for (const run of ["chain/relay-6", "euler-mpi/slow-rank2"]) {
    await open(page, report(trace(run)), "tab=critical-path");
    await card(page, "What sets the pace").getByRole("link", { name: "Show in timeline" }).click();
    await expectUnfolded(page, "rank 2");
    await page.goBack();
    await page.locator(".grid .label").first().click();
    await page.locator(".grid").getByRole("link", { name: "Show in timeline" }).click();
    await expect(page.getByRole("button", { name: "Critical path", pressed: true })).toBeVisible();
  }
  await openTimeline(page, report(trace("chain/relay-6")), "t=0_1000");
  await page.getByRole("button", { name: "Critical path" }).click();
  await expect.poll(() => urlKey(page, "t")).toBeNull();
  await expectUnfolded(page, "rank 2");
});

test("a message leads to both ranks, and a wait to the rank that it is for", async ({ page }) => {
  await open(page, report(trace("chain/relay-6")), "tab=messages");
  await page.getByRole("link", { name: "From rank 4 to rank 5" }).click();
  await page.getByRole("link", { name: "Show in timeline" }).click();
  for (const rank of ["rank 4", "rank 5"]) await expectUnfolded(page, rank);

  const slowest = async (run, call) => {
    await open(page, report(trace(run)), `tab=mpi&q=${call}`);
    await page.locator(".grid .label").first().click();
    await page.getByRole("link", { name: "Show in timeline" }).click();
  };
  await slowest("chain/relay-6", "MPI_Recv");
  const sender = page.locator(".trails p", { hasText: "Receives from" }).getByRole("button").first();
  const rank = (await sender.textContent()).match(/rank \d/)[0];
  await sender.click();
  await expectUnfolded(page, rank);
  await slowest("halo/slow-rank1", "MPI_Allreduce");
  await expect(page.locator(".trails p", { hasText: "Waits for" })).toContainText(/MPI_Allreduce on rank \d/);
});

test("a slow point lies where it belongs on the roofline, and its link shows it", async ({ page }) => {
  const slow = scratch("slow.csv");
  const text = readFileSync(join(counters("ncu-raw"), "run.csv"), "utf8");
  writeFileSync(slow, text.replace('"200,000"', '"2,000,000,000,000"'));
  await open(page, report(slow), "tab=counters");
  await expect(page.locator(".roofline .y-ticks span").first()).toHaveText("1 M");
  await expect(page.locator(".roofline a span").first()).toHaveText("s_weno:702");

  await open(page, report(trace("euler/base-1"), "--counters", counters("ncu-raw")), "tab=kernels&q=weno:702");
  await page.locator(".grid .label").first().click();
  await page.getByRole("link", { name: "Show on the roofline" }).click();
  const marked = page.locator(".roofline a[aria-current]");
  await expect(marked).toHaveAttribute("aria-label", /s_weno:702/);
  await expect(marked).toBeInViewport();
  const { x, y, width } = await marked.boundingBox();
  await page.mouse.click(x + width / 2 - 16, y + width / 2);
  await expect(page.locator("tr.open")).toContainText("s_weno:702");
});

test("names get the room of a shared prefix and of bars, and a laptop shows every column", async ({ page }) => {
  const run = report(trace("euler-mpi/slow-rank2"), "--counters", counters("ncu-raw"));
  for (const name of ["ranges", "counters"]) {
    await open(page, run, `tab=${name}`);
    await expect(page.locator(".grid thead th").last()).toBeVisible();
    expect(await page.locator(".grid").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  }
  await page.setViewportSize({ width: 390, height: 800 });
  await open(page, pytorch(), "tab=ranges&table=ranges&q=aten::linear");
  await expect(page.locator(".grid .label").first()).toHaveText("aten::linear");
  await expect(page.locator(".grid .track").first()).toBeHidden();
});

test("a scaling page names its program and its efficiencies, and says why it gained", async ({ page }) => {
  const [better, worse] = ["main", "gather"].map((mode) => [1, 8].map((size) => trace(`chain/${mode}-${size}`)));
  await page.goto(scaling(...better, ...worse.flatMap((run) => ["--baseline", run])));
  await expect(page.getByRole("banner")).toContainText("chain");
  await expect(page.locator(".reason")).toContainText(/efficiency 26% → 5\d%, since less is lost in DIAGNOSTICS/);
  await expect(page.getByRole("columnheader", { name: "Communication efficiency" })).toBeVisible();
});

test("the matrix numbers its ranks, and a cell opens though the search hides its row", async ({ page }) => {
  await open(page, report(trace("chain/main-8")), "tab=messages&q=nothing&zoom=4_4_9");
  await expect(page.locator(".matrix .across")).toHaveText("To ranks 4 to 7 →");
  await expect(page.locator(".matrix .rows-of")).toHaveText("4567");
  await page.getByRole("link", { name: "From rank 5 to rank 6" }).click();
  await expect(page.locator("tr.open")).toBeVisible();
});

test("a link keeps its scroll position, and notices go once they are untrue", async ({ context, page }) => {
  const url = report(trace("euler-mpi/slow-rank2"));
  await openTimeline(page, url, "event=r0_gpu_1_1");
  await expect(page.getByRole("alert")).toContainText("not in this timeline");
  await page.locator(".timeline canvas").press("Enter");
  await expect(card(page, "Selected event")).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.locator(".timeline-scroller").evaluate((it) => it.scrollTo(0, 500));
  await expect.poll(() => urlKey(page, "down")).not.toBeNull();
  const other = await context.newPage();
  await open(other, page.url());
  await expect(card(other, "Selected event")).toBeVisible();
  await expect.poll(() => other.locator(".timeline-scroller").evaluate((it) => it.scrollTop)).toBe(500);

  await page.getByRole("searchbox").fill("no such name");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("search")).toContainText("No match");
  for (const _ of [1, 2]) await page.locator(".timeline canvas").press("Escape");
  await expect(page.getByRole("search")).not.toContainText("No match");
});

test("a double click on nothing does not zoom to what was clicked before", async ({ page }) => {
  await openTimeline(page, report(constructedTrace(10)), "t=0_1000000");
  await page.mouse.click(...(await pointAt(page, 0.4, "stream 7")));
  await page.getByRole("button", { name: "Clear the selection" }).click();
  await page.mouse.dblclick(...(await pointAt(page, 0.4)));
  await page.locator(".timeline canvas").press("Enter");
  await expect.poll(() => urlKey(page, "event")).not.toBeNull();
  expect(urlKey(page, "t")).toBe("0_1000000");
});

test("Swap lets go of the other run's selection", async ({ page }) => {
  await open(page, report(trace("euler/base-1")));
  const folder = scratch("two");
  mkdirSync(folder);
  const files = ["base-1", "spill"].map((name) => join(folder, `${name}.wlp`));
  for (const file of files) writeFileSync(file, readFileSync(wlp(trace(`euler/${file.match(/([\w-]+)\.wlp/)[1]}`))));
  await page.locator("input[type=file]").setInputFiles(files);
  await expect(page.getByRole("button", { name: "Swap" })).toBeVisible();
  await tab(page, "Timeline").click();
  await page.locator(".timeline canvas").press("Enter");
  await expect(card(page, "Selected event")).toBeVisible();
  await page.getByRole("button", { name: "Swap" }).click();
  await expect.poll(() => [urlKey(page, "swap"), urlKey(page, "event"), urlKey(page, "t")]).toEqual(["1", null, null]);
});

test("every finding's title leads somewhere, and the focus follows", async ({ page }) => {
  for (const run of ["euler/hostcopy", "euler-mpi/slow-rank2", "chain/relay-6"]) {
    await open(page, report(trace(run)));
    const titles = card(page, "Findings").locator("h3").filter({ visible: true });
    for (let at = 0; at < (await titles.count()); at++) {
      await titles.nth(at).getByRole("link").press("Enter");
      await expect(tab(page, "Summary")).toHaveAttribute("aria-selected", "false");
      await expect(urlKey(page, "row") ? page.locator("tr.open .label") : page.locator("#panel")).toBeFocused();
      await page.goBack();
      await expect(titles.first()).toBeVisible();
    }
  }
  await open(page, report(trace("euler/base-1")), "tab=kernels&table=routines");
  await page.locator(".grid .label").first().click();
  await page.getByRole("link", { name: "Its kernels" }).press("Enter");
  await expect(page.locator(".grid .label").first()).toBeFocused();
});

test("a search looks only at what is shown", async ({ page }) => {
  await open(page, report(trace("euler/base-1")), "tab=ranges&table=ranges&q=pop");
  await expect(page.getByText("No row matches the search.")).toBeVisible();
});

test("operators and collectives have their tabs", async ({ page }) => {
  await open(page, pytorch(), "tab=operators");
  await expect(page.locator(".grid .label").first()).toContainText("aten::");
  await open(page, report(trace("euler-mpi/slow-rank2")), "tab=collectives");
  await expect(page.getByRole("row", { name: "MPI_Allreduce" })).toContainText("640 B");
});
