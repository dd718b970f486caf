// Many ranks: the critical path, messages, and scaling studies.

import { card, expect, expectAccessible, expectToFit, marked, open, tab, test, urlKey } from "../support/page.js";
import { report, scaling, scratch, serve, trace, warplens } from "../support/programs.js";
import { sha } from "../support/runner.js";
import { openTimeline, painted } from "../support/timeline.js";

const chain = (name) => trace(`chain/${name}`);
// A sweep passes along six ranks, and rank 2 holds it up in CHEMISTRY.
const relay = () => report(chain("relay-6"));
const study = () =>
  scaling(...[1, 2, 8].flatMap((size) => [chain(`gather-${size}`), "--baseline", chain(`main-${size}`)]));
const cells = (page) => page.getByRole("group", { name: "Pairs of ranks" }).getByRole("link");
const cell = (page, from, to) => page.getByRole("link", { name: `From rank ${from} to rank ${to}:` });
const opened = (page) => page.locator("tr:has([aria-expanded=true])");
const topOf = async (page, rank) => (await page.locator(".timeline-name", { hasText: `rank ${rank}` }).boundingBox()).y;

test("the critical path adds up to the step, and names the work that the others wait for", async ({ page }) => {
  await open(page, relay());
  await expect(page.getByRole("heading", { name: "A step takes 34.0 ms" })).toBeVisible();
  await tab(page, "Critical path").click();
  await expect(card(page, "What sets the pace")).toContainText("The host sets the pace");
  const rows = page.locator(".grid .row");
  await expect(rows.first().getByRole("cell")).toHaveText(["15.1 ms", "44%", "range", "2", "12.6 ms"]);
  const ms = { ms: 1, µs: 1e-3, ns: 1e-6 };
  const times = (await rows.locator("td:first-of-type").allTextContents()).map((text) => text.trim().split(/\s/));
  expect(times.reduce((sum, [number, unit]) => sum + number * ms[unit], 0)).toBeCloseTo(34, 0);
  await expect(page.locator(".breakdown dl > div").last()).toHaveText(/late partner\s*98%\s*13.3 ms/);

  await rows.first().getByRole("button").click();
  await page.getByRole("link", { name: "Open in its table" }).click();
  await expect(tab(page, "Ranges")).toHaveAttribute("aria-selected", "true");
  await expect(opened(page)).toContainText("CHEMISTRY");
});

test.describe("on the timeline", () => {
  test("the critical path is drawn through the ranks until it is switched off", async ({ page }) => {
    await open(page, relay(), "tab=critical-path");
    await card(page, "What sets the pace").getByRole("link", { name: "Show in timeline" }).click();
    await marked(page, "warplens:timeline");
    const button = page.getByRole("button", { name: "Critical path" });
    await expect(button).toHaveAttribute("aria-pressed", "true");
    expect(urlKey(page, "path")).toBe("1");
    await expect.poll(async () => (await painted(page, "--worse")).count).toBeGreaterThan(2000);
    const { top, bottom } = await painted(page, "--worse");
    expect(top).toBeLessThan(await topOf(page, 1));
    expect(bottom).toBeGreaterThan(await topOf(page, 5));

    await button.click();
    await expect.poll(async () => (await painted(page, "--worse")).count).toBe(0);
    expect(urlKey(page, "path")).toBeNull();
  });

  test("a send has an arrow and a link to its receive, which leads back", async ({ page }) => {
    await openTimeline(page, relay(), "find=%22MPI_Send%22");
    const details = page.getByRole("region", { name: "Selected event" });
    expect((await painted(page, "--text")).count).toBe(0);
    await page.getByRole("button", { name: "Next match" }).click();
    await expect(details).toContainText("MPI call on rank 0");
    await expect.poll(() => urlKey(page, "event")).toMatch(/^r0_mpi/);
    const send = urlKey(page, "event");
    await expect.poll(async () => (await painted(page, "--text")).bottom).toBeGreaterThan(await topOf(page, 1));
    await expect(details).toContainText(/Sends to\s*MPI_Recv on rank 1/);
    await details.getByRole("button", { name: "MPI_Recv on rank 1" }).click();
    await expect(details).toContainText(/MPI call on rank 1.*Receives from/s);
    await expect.poll(() => urlKey(page, "event")).toMatch(/^r1_mpi/);
    await details.getByRole("button", { name: "MPI_Send on rank 0" }).click();
    await expect.poll(() => urlKey(page, "event")).toBe(send);
  });
});

test("the matrix has a cell for each pair of neighbours, by bytes or by waiting, which opens its row", async ({
  page,
}) => {
  await open(page, relay(), "tab=messages");
  await expect(cells(page)).toHaveCount(10);
  const [forth, back] = [await cell(page, 1, 2).boundingBox(), await cell(page, 2, 1).boundingBox()];
  expect([forth.x > back.x, forth.y < back.y], "senders go down, and receivers across").toEqual([true, true]);
  await expect(cell(page, 1, 2)).toHaveCSS("opacity", "1");
  await expect(cell(page, 2, 1)).toHaveCSS("opacity", "0.55");
  await expect(card(page, "Sizes").locator("tbody td")).toHaveText(["4.10 kB", "600", /B\/s$/]);

  await page.getByRole("button", { name: "Waiting", exact: true }).first().click();
  await expect(cell(page, 1, 2)).toHaveCSS("opacity", "0.21");
  await cell(page, 2, 3).hover();
  await expect(page.locator(".pointed")).toHaveText("From rank 2 to rank 3: 328 kB, 701 ms of waiting");
  await cell(page, 2, 3).click();
  await page.reload();
  await expect(opened(page)).toContainText("701 ms");
  await expect(cell(page, 4, 5)).toHaveCSS("opacity", "1");
  await expectAccessible(page);
});

test("past 32 ranks a cell stands for a block, which opens", async ({ page }) => {
  await open(page, relay(), "tab=messages&zoom=0_0_64");
  await page.getByRole("link", { name: "From ranks 2 to 3 to ranks 2 to 3: 492 kB" }).click();
  await expect(cells(page)).toHaveCount(2);
  await expect(cell(page, 3, 2)).toBeVisible();
  expect(urlKey(page, "zoom")).toBe("2_2_2");
  await page.getByRole("link", { name: "Show all ranks" }).click();
  await expect(cells(page)).toHaveCount(10);
});

test("a study's page has its verdict, the curve under the baseline's, and what loses the time", async ({ page }) => {
  await page.goto(study());
  const main = page.getByRole("main");
  await expect(main).toContainText(/regressed.*8 ranks: efficiency 52% → 26%, lost in DIAGNOSTICS on rank 0/s);
  await expect(main.locator(".x-ticks span")).toHaveText(["1", "2", "8"]);
  const height = async (curve) => {
    return 100 - Number.parseFloat(await main.locator(`g.${curve} line`).last().getAttribute("y2"));
  };
  expect((await height("now")) / (await height("ideal"))).toBeCloseTo(0.26, 1);
  expect((await height("before")) / (await height("ideal"))).toBeCloseTo(0.53, 1);
  const [sizes, losses] = await main.locator("tbody").all();
  await expect(sizes.getByRole("row").last().getByRole("cell")).toHaveText([
    "8",
    "25.5 ms",
    "2.08",
    "26%",
    "52%",
    "51%",
    "99%",
    "51%",
  ]);
  await expect(losses.getByRole("row").first()).toHaveText(/^DIAGNOSTICS\s*13.8 ms/);
  await expectAccessible(page);
});

test.describe("a site with one case at several sizes", () => {
  let [server, lastComment] = [undefined, ""];
  test.beforeAll(async () => {
    const site = scratch("site");
    for (const commit of ["main", "again", "gather"]) {
      for (const size of [1, 2, 8]) {
        const flags = ["--commit", sha(commit), "--branch", "main", "--case", "chain"];
        lastComment = warplens("publish", chain(`${commit}-${size}`), "--site", site, ...flags);
      }
    }
    server = await serve(site);
  });
  test.afterAll(() => server.stop());

  test("the comment and the commit's page have the study", async ({ page }) => {
    expect(lastComment).toMatch(/Strong scaling efficiency against 1 rank: 2 ranks 8\d% → 81%, 8 ranks 5\d% → 26%\./);
    await page.setViewportSize({ width: 390, height: 760 });
    await page.goto(`${server.url}/#v=1&commit=${sha("gather")}`);
    const scaling = card(page, "Scaling of chain");
    await expect(scaling).toContainText(/8 ranks: efficiency 5\d% → 26%, lost in DIAGNOSTICS on rank 0/);
    const before = (text) => text.match(/8 ranks(?:: efficiency)? (\d+%) →/)[1];
    expect.soft(before(await scaling.innerText()), "both give one baseline").toBe(before(lastComment));
    await expect(scaling.locator("g.now circle")).toHaveCount(3);
    await expectToFit(page);
    await expectAccessible(page);

    await page.goto(`${server.url}/#v=1&commit=${sha("main")}`);
    await expect(scaling).toContainText("8 ranks: 52% efficiency against 1 rank");
    await expect(scaling.locator("g.before circle")).toHaveCount(0);
  });

  test("History follows the efficiency over commits", async ({ page }) => {
    await open(page, server.url, `run=${lastComment.match(/run=(\w+)/)[1]}&tab=history`);
    await page.getByRole("link", { name: "Scaling efficiency, 1 to 8 ranks" }).click();
    const chart = card(page, "Scaling efficiency, 1 to 8 ranks");
    await expect(chart).toContainText("higher is better");
    const points = chart.getByRole("group", { name: "Commits" }).getByRole("link");
    await expect(points).toHaveCount(3);
    const percent = async (point) => Math.round((await point.getAttribute("aria-label")).match(/([\d.]+) ?%/)[1]);
    expect([await percent(points.first()), await percent(points.last())], "as on the commits' pages").toEqual([52, 26]);
  });
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 760 }, hasTouch: true, colorScheme: "dark" });

  test("the path, the matrix and a study fit, and answer to taps", async ({ page }) => {
    await open(page, relay());
    await tab(page, "Critical path").tap();
    await page.getByRole("button", { name: "CHEMISTRY" }).tap();
    await expect(page.locator(".full-name")).toHaveText("CHEMISTRY");
    await expectToFit(page);
    await expectAccessible(page);
    await tab(page, "Messages").tap();
    await cell(page, 4, 5).tap();
    await expect(opened(page)).toContainText("797 ms");
    await expect(opened(page)).toBeInViewport();
    await expectToFit(page);
    await page.goto(study());
    await expect(page.getByRole("img", { name: "Efficiency at each size" })).toBeVisible();
    await expectToFit(page);
  });
});
