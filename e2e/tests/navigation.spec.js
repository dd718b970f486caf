// Going from one view to another finds the same thing, and loses neither state nor the keyboard's place.

import { kernelsNamed } from "../support/constructed.js";
import { card, expect, marked, open, tab, test, urlKey } from "../support/page.js";
import { report, trace } from "../support/programs.js";
import { constructedTrace, expectTime, openTimeline, pointAt, STEP_NS } from "../support/timeline.js";

const SHORT = constructedTrace(20);
const STEP = `t=${5 * STEP_NS}_${STEP_NS}`;

const euler = () => report(trace("euler/base-1"));
const names = (page) => page.locator(".grid .label");
const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });
const selected = (page) => card(page, "Selected event").getByRole("heading");

async function nextMatch(page) {
  const before = urlKey(page, "event");
  await button(page, "Next match").click();
  await expect.poll(() => urlKey(page, "event")).not.toBe(before);
}

test.describe("searching", () => {
  test("Show in timeline finds a range and not those that begin like it", async ({ page }) => {
    await open(page, euler(), "tab=ranges");
    await button(page, "TIMESTEP").click();
    await link(page, "Show in timeline").click();
    await expect(selected(page)).toHaveText("TIMESTEP");
    await nextMatch(page);
    await expect(selected(page)).toHaveText("TIMESTEP");
  });

  test("Show in timeline finds a routine whose name no kernel spells", async ({ page }) => {
    await open(page, report(trace("fortran/heat-openacc")), "tab=kernels&table=routines");
    await button(page, "m_heat::s_relax").click();
    await link(page, "Show in timeline").click();
    await expect(selected(page)).toHaveText("s_relax region 0");
    await nextMatch(page);
    await expect(selected(page)).toHaveText("s_relax region 1");
  });

  test("Its kernels lists those of the routine alone", async ({ page }) => {
    await open(
      page,
      report(kernelsNamed(["weno_10_gpu", "weno_alpha_30_gpu", "weno_20_gpu"])),
      "tab=kernels&table=routines",
    );
    await button(page, "weno").click();
    await link(page, "Its kernels").click();
    await expect(names(page)).toHaveText(["weno:10", "weno:20"]);
  });

  test("the timeline takes words in any order", async ({ page }) => {
    await openTimeline(page, euler());
    await page.getByRole("searchbox").fill("unpack rhs");
    await nextMatch(page);
    await expect(selected(page)).toHaveText("RHS-COMM-UNPACKBUF");
  });

  test("a search that only the whole run matches offers it", async ({ page }) => {
    await open(page, euler(), "tab=ranges&q=no+such+range");
    await expect(page.getByText("No row matches")).toBeVisible();
    await expect(link(page, "Search the whole run")).toHaveCount(0);
    await page.getByRole("searchbox").fill("init");
    await link(page, "Search the whole run").click();
    await expect(names(page)).toHaveText(["INIT"]);
  });
});

test.describe("state", () => {
  test("a link keeps how far the timeline is scrolled within a rank", async ({ page }) => {
    await page.setViewportSize({ width: 1280, height: 420 });
    await openTimeline(page, euler());
    const lanes = page.locator(".timeline-scroller");
    await lanes.evaluate((lanes) => lanes.scrollTo(0, 50));
    await expect.poll(() => urlKey(page, "down")).toBe("50");
    await page.reload();
    await marked(page, "warplens:timeline");
    await expect(lanes).toHaveJSProperty("scrollTop", 50);
  });

  test("a sort follows its figure from one scope to the other", async ({ page }) => {
    await open(page, euler(), "tab=ranges&table=ranges");
    const sorted = page.locator("[aria-sort]");
    for (const [perStep, whole] of [
      ["Calls per step", "Count"],
      ["GPU busy per step", "GPU busy"],
    ]) {
      await button(page, perStep).click();
      await button(page, "Whole run").click();
      await expect(sorted).toHaveText(whole);
      await button(page, whole).click();
      await button(page, "Per step").click();
      await expect(sorted).toHaveText(perStep);
      await expect(sorted).toHaveAttribute("aria-sort", "ascending");
    }
  });

  test("a selected time outlasts a link to one of the slowest", async ({ page }) => {
    const stretch = `${5 * STEP_NS}_${3 * STEP_NS}`;
    await open(page, report(SHORT), `tab=kernels&stretch=${stretch}`);
    await button(page, "weno").click();
    await page.locator(".slowest a").first().click();
    await expect(selected(page)).toHaveText("weno");
    expect(urlKey(page, "stretch")).toBe(stretch);
  });

  test("a row from the start-up stays in the table when it is closed", async ({ page }) => {
    await openTimeline(page, euler(), "find=%22INIT%22");
    await button(page, "Previous match").click();
    await card(page, "Selected event").getByRole("link", { name: "in the table" }).click();
    await expect(button(page, "INIT")).toHaveAttribute("aria-expanded", "true");
    await button(page, "INIT").click();
    await expect(button(page, "INIT")).toHaveAttribute("aria-expanded", "false");
    await expect(button(page, "Whole run")).toHaveAttribute("aria-pressed", "true");
  });

  test("a double click zooms to a range as it is drawn over a stream", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    await page.mouse.dblclick(...(await pointAt(page, 0.4, "its ranges", 1)), { delay: 50 });
    await expectTime(page, "t", 5_140_000, 520_000);
  });

  test("a double click zooms even where the details open over it", async ({ page }) => {
    await openTimeline(page, euler());
    const [x, y] = await pointAt(page, 0.5, "its ranges", 1);
    await page.setViewportSize({ width: 1280, height: Math.round(y) + 80 });
    await page.mouse.click(x, y);
    await expect(selected(page)).toHaveText("TIMESTEP-SUBSTEP");
    expect((await card(page, "Selected event").boundingBox()).y).toBeLessThan(y);
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await expect(page.getByTitle("The time on screen")).toHaveText(/^2\.\d\d ms$/);
  });
});

test.describe("the keyboard", () => {
  test("PageDown and PageUp keep it on a row in view", async ({ page }) => {
    await open(page, report(kernelsNamed(Array.from({ length: 500 }, (_, index) => `k${index}`))), "tab=kernels");
    const focused = page.locator(".grid .label:focus");
    await button(page, "k0").focus();
    for (let count = 0; count < 6; count++) await page.keyboard.press("PageDown", { delay: 50 });
    await expect(focused).toHaveText(/^k([6-9]\d|1\d\d)$/);
    await expect(focused).toBeInViewport();
    for (let count = 0; count < 6; count++) await page.keyboard.press("PageUp", { delay: 50 });
    await expect(focused).toHaveText("k0");
  });

  test("Zoom out leaves it in the chart", async ({ page }) => {
    await open(page, euler());
    await page.getByRole("group", { name: "On the host" }).getByRole("button", { name: "RHS-COMMUNICATION" }).click();
    await button(page, "Zoom out").press("Enter");
    await expect(button(page, "Zoom out")).toHaveCount(0);
    await expect(page.locator(".icicle button:focus")).toBeVisible();
  });

  test("Show in timeline and Launched by leave it on the timeline", async ({ page }) => {
    await open(page, report(SHORT), "tab=kernels");
    await button(page, "weno").press("Enter");
    await link(page, "Show in timeline").press("Enter");
    await expect(selected(page)).toHaveText("weno");
    await expect(page.locator("[role=tabpanel]:focus-within")).toBeVisible();
    await button(page, "cudaLaunchKernel").press("Enter");
    await expect(selected(page)).toHaveText("cudaLaunchKernel");
    await expect(page.locator(".timeline canvas")).toBeFocused();
  });

  test("no letter after / is lost", async ({ page }) => {
    await open(page, euler(), "tab=kernels");
    await expect(names(page).first()).toBeVisible();
    await tab(page, "Summary").click();
    await page.keyboard.type("/weno");
    await expect(page.getByRole("searchbox")).toHaveValue("weno");
  });
});
