import { card, expect, marked, open, tab, test } from "../support/page.js";
import { report, trace } from "../support/programs.js";
import { constructedTrace, openTimeline, pointAt, STEP_NS, timeOf } from "../support/timeline.js";

test.use({ viewport: { width: 390, height: 760 }, hasTouch: true });

const spill = () => report(trace("euler/spill"), "--baseline", trace("euler/base-1"));

/** The letters of an element that nothing around it cuts off. */
function readable(locator) {
  return locator.evaluate((element) => {
    const [walker, range] = [document.createTreeWalker(element, NodeFilter.SHOW_TEXT), document.createRange()];
    let text = "";
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const frames = [];
      for (let frame = node.parentElement; frame; frame = frame.parentElement) {
        if (getComputedStyle(frame).overflowX !== "visible") frames.push(frame.getBoundingClientRect());
      }
      for (let at = 0; at < node.length; at++) {
        range.setStart(node, at);
        range.setEnd(node, at + 1);
        const { right, bottom } = range.getBoundingClientRect();
        if (frames.every((frame) => right <= frame.right + 1 && bottom <= frame.bottom + 2)) text += node.data[at];
      }
    }
    return text;
  });
}

async function swipe(page, [x, y], xDistance) {
  const browser = await page.context().newCDPSession(page);
  const touch = (type, touchPoints) => browser.send("Input.dispatchTouchEvent", { type, touchPoints });
  await touch("touchStart", [{ x, y }]);
  for (const share of [0.25, 0.5, 0.75, 1]) await touch("touchMove", [{ x: x + share * xDistance, y }]);
  await touch("touchEnd", []);
}

test("what tells names apart stays readable", async ({ page }) => {
  await open(page, spill());
  const top = card(page, "Top kernels").getByRole("link").filter({ hasText: "s_flux_difference" });
  expect(await readable(top)).toMatch(/:\d+$/);
  const bar = page.getByRole("group", { name: "On the host" }).getByRole("button", { name: "RHS-COMM-PACKBUF" });
  expect(await readable(bar.first())).toContain("PACKBUF");
  await tab(page, "Ranges").tap();
  for (const word of ["PACKBUF", "SENDRECV", "UNPACKBUF"]) {
    expect(await readable(page.locator(".grid .label", { hasText: `RHS-COMM-${word}` }))).toContain(word);
  }
  await tab(page, "Kernels").tap();
  expect(await readable(page.locator(".grid .label", { hasText: "s_flux_difference" }))).toMatch(/^s_f.*:\d+$/);
});

test("a wide table hints at more columns, and a swipe reaches Why", async ({ page }) => {
  await open(page, spill(), "tab=compare");
  const grid = page.locator(".grid");
  await expect(grid).toHaveCSS("mask-image", /gradient/);
  const row = page.locator(".grid .row").first();
  await row.scrollIntoViewIfNeeded();
  await swipe(page, [340, (await row.boundingBox()).y + 10], -200);
  await expect.poll(() => grid.evaluate((grid) => grid.scrollLeft)).toBeGreaterThan(50);
  await grid.evaluate((grid) => grid.scrollTo(grid.scrollWidth, 0));
  await expect(grid).toHaveCSS("mask-image", "none");
  const why = row.locator("td.text").last();
  expect(await readable(why)).toContain("Registers 94 → 32 raised occupancy from 31% to 100%");
});

test("taps lead from the verdict to a row, a sort, a zoomed chart and the timeline", async ({ page }) => {
  await open(page, spill());
  await card(page, "Verdict").getByRole("link", { name: "s_weno" }).first().tap();
  await expect(page.locator(".details .histogram b")).toHaveText(["Baseline", "This run"]);
  await tab(page, "Ranges").tap();
  await page.getByRole("row", { name: "COMPUTE-RHS" }).getByRole("button", { name: "Fold" }).tap();
  await expect(page.locator(".grid .label")).toHaveText(["TIMESTEP", "TIMESTEP-SUBSTEP", "COMPUTE-RHS", "SAVE-DATA"]);
  await page.getByRole("button", { name: "Name", exact: true }).tap();
  await expect(page.locator("[aria-sort]")).toHaveText("Name");
  await tab(page, "Summary").tap();
  await page.getByRole("group", { name: "On the host" }).getByRole("button", { name: "COMPUTE-RHS" }).first().tap();
  await expect(page.getByRole("button", { name: "Zoom out" })).toBeVisible();
  await page.getByRole("link", { name: /^Step 20:/ }).tap();
  await marked(page, "warplens:timeline");
});

test("a finger pans the timeline, and selects nothing", async ({ page }) => {
  await openTimeline(page, report(constructedTrace(20)), `t=${5 * STEP_NS}_${STEP_NS}`);
  const [from, to] = [await pointAt(page, 0.55, "stream 7"), await pointAt(page, 0.15, "stream 7")];
  await swipe(page, from, to[0] - from[0]);
  await expect.poll(() => timeOf(page).start / STEP_NS).toBeCloseTo(5.4, 1);
  expect(timeOf(page).ns).toBe(STEP_NS);
  await expect(card(page, "Selected event")).toBeHidden();
});
