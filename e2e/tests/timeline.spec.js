import { readFileSync, statSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, expectAccessible, open, tab, test, urlKey } from "../support/page.js";
import { report, scratch, trace, wlp } from "../support/programs.js";
import {
  colorAt,
  constructedTrace,
  drag,
  expectTime,
  openTimeline,
  pointAt,
  redrawn,
  STEP_NS,
  timeOf,
} from "../support/timeline.js";

const SHORT = constructedTrace(20);
// The sixth step fills the canvas, so 0.4 of its width is inside weno.
const STEP = `t=${5 * STEP_NS}_${STEP_NS}`;

const details = (page) => page.getByRole("region", { name: "Selected event" });
const selected = (page) => details(page).getByRole("heading");
const group = (page, name) => page.locator(".timeline-names").getByRole("button", { name }).first();
const fact = (page, term) => details(page).locator("dl > div", { hasText: term }).locator("dd");

test.describe("moving", () => {
  test("the wheel zooms around the pointer, and pans with Shift", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    await page.mouse.move(...(await pointAt(page, 0.2, "stream 7")));
    await redrawn(page, () => page.mouse.wheel(0, -240));
    await expectTime(page, "t", 5.1 * STEP_NS, STEP_NS / 2);
    await page.keyboard.down("Shift");
    await page.mouse.wheel(0, 300);
    await expect.poll(() => timeOf(page).start).toBeGreaterThan(5.2 * STEP_NS);
    expect(timeOf(page).ns).toBe(STEP_NS / 2);
  });

  test("a drag pans, and selects nothing", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    await drag(page, await pointAt(page, 0.5, "stream 7"), await pointAt(page, 0.25, "stream 7"));
    await expectTime(page, "t", 5.25 * STEP_NS, STEP_NS);
    expect(urlKey(page, "event")).toBeNull();
  });

  test("keys and buttons zoom and pan, and Back undoes a jump", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    await page.keyboard.press("s");
    await expectTime(page, "t", 4.75 * STEP_NS, 1.5 * STEP_NS);
    await page.keyboard.press("w");
    await page.keyboard.press("d");
    await expectTime(page, "t", 5.15 * STEP_NS, STEP_NS);
    await page.getByRole("button", { name: "Whole run" }).click();
    await expectTime(page, "t", -0.2 * STEP_NS, 20.4 * STEP_NS);
    await page.goBack();
    await expect(page.getByTitle("The time on screen")).toHaveText("1.00 ms");
    await page.getByRole("button", { name: "Typical step" }).click();
    await expect(page.getByTitle("The time on screen")).toHaveText("1.20 ms");
  });

  test("the overview moves the window, and draws a new one", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    const strip = await page.locator(".timeline-overview > div").boundingBox();
    const at = (steps) => [strip.x + ((steps + 0.2) / 20.4) * strip.width, strip.y + 10];
    await drag(page, at(5.5), at(12.5));
    await expect.poll(() => timeOf(page).start / STEP_NS).toBeCloseTo(12, 1);
    expect(timeOf(page).ns).toBe(STEP_NS);
    await drag(page, at(1), at(11));
    await expectTime(page, "t", STEP_NS, 10 * STEP_NS);
  });
});

test.describe("selecting", () => {
  test("pointing shows a tooltip, and a click the details, which a reload keeps", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    const weno = await pointAt(page, 0.4, "stream 7");
    await page.mouse.move(...weno);
    await expect(page.getByRole("tooltip")).toContainText("weno400 µs");
    await page.mouse.click(...weno);
    await expect(fact(page, "Grid")).toHaveText("64×2");
    await expect(fact(page, "After launch")).toHaveText("160 µs");
    await expectAccessible(page);

    await page.reload();
    await expect(selected(page)).toHaveText("weno");
    await expect(fact(page, "Start")).toHaveText("5.2 ms");
    await page.mouse.click(...(await pointAt(page, 0.9, "stream 7")));
    await expect(details(page)).toBeHidden();
    await page.goBack();
    await expect(selected(page)).toHaveText("weno");
  });

  test("a kernel leads to its launch, its ranges and its row, which has its colour", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    const color = await colorAt(page, await pointAt(page, 0.55, "stream 7"));
    // The arrow's head is just above the kernel's start.
    const [x, y] = await pointAt(page, 0.2, "stream 7");
    const before = await colorAt(page, [x, y - 13]);
    await redrawn(page, async () => page.mouse.click(...(await pointAt(page, 0.4, "stream 7"))));
    await expect.poll(() => colorAt(page, [x, y - 13])).not.toBe(before);
    await expect(details(page).locator(".trails button")).toHaveText(["cudaLaunchKernel", "solve", "rhs"]);
    await details(page).getByRole("button", { name: "cudaLaunchKernel" }).click();
    await expect(fact(page, "Start")).toHaveText("5.04 ms");
    await details(page).getByRole("button", { name: "weno" }).click();
    await details(page).getByRole("link", { name: "20 in the table" }).click();
    await expect(tab(page, "Kernels")).toHaveAttribute("aria-selected", "true");
    await expect(page.locator("tr", { hasText: "weno" }).locator(".swatch").first()).toHaveCSS(
      "background-color",
      color,
    );
  });

  test("ranges are drawn over the work that they launched", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    const rhs = await pointAt(page, 0.4, "its ranges", 1);
    await page.mouse.move(...rhs);
    await expect(page.getByRole("tooltip")).toContainText("rhs400 µs");
    await page.mouse.click(...rhs);
    await expect(fact(page, "Duration")).toHaveText("80.0 µs");
  });

  test("the keyboard alone selects, follows links and zooms", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    await page.locator(".timeline canvas").focus();
    for (const [key, name, start] of [
      ["Enter", "solve", "5 ms"],
      ["ArrowDown", "rhs", "5.02 ms"],
      ["ArrowDown", "cudaLaunchKernel", "5.04 ms"],
      ["l", "weno", "5.2 ms"],
      ["ArrowRight", "update", "5.62 ms"],
      ["ArrowRight", "weno", "6.2 ms"],
      ["ArrowLeft", "update", "5.62 ms"],
    ]) {
      await page.keyboard.press(key);
      await expect(fact(page, "Start")).toHaveText(start);
      await expect(selected(page)).toHaveText(name);
    }
    await page.keyboard.press("f");
    await expectTime(page, "t", 5_608_000, 104_000);
    await page.keyboard.press("m");
    await expectTime(page, "stretch", 5_620_000, 80_000);
    await page.keyboard.press("Escape");
    await page.keyboard.press("Escape");
    await expect.poll(() => [urlKey(page, "event"), urlKey(page, "stretch")]).toEqual([null, null]);
  });

  test("a stretch of time restricts the tables", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    await drag(page, await pointAt(page, 0.1), await pointAt(page, 0.6));
    await expectTime(page, "stretch", 5.1 * STEP_NS, STEP_NS / 2);
    await page.reload();
    await page.getByRole("link", { name: "Show its tables" }).click();
    await expect(page.locator("tr", { hasText: "weno" })).toBeVisible();
    await expect(page.locator("tr", { hasText: "update" })).toBeHidden();
  });

  test("a search dims the rest, and finds an event in a chunk that is not loaded", async ({ page }) => {
    await openTimeline(page, report(constructedTrace(35_000)), STEP);
    const [weno, update] = [await pointAt(page, 0.55, "stream 7"), await pointAt(page, 0.695, "stream 7")];
    const before = [await colorAt(page, weno), await colorAt(page, update)];
    await page.keyboard.press("/");
    await redrawn(page, () => page.keyboard.insertText("WENO"));
    await expect.poll(() => colorAt(page, update)).not.toBe(before[1]);
    expect(await colorAt(page, weno)).toBe(before[0]);
    for (const [key, start] of [
      ["Enter", "5.2 ms"],
      ["Enter", "6.2 ms"],
      ["Shift+Enter", "5.2 ms"],
    ]) {
      await page.keyboard.press(key);
      await expect(fact(page, "Start")).toHaveText(start);
    }

    await page.getByRole("searchbox").fill("checkpoint");
    await page.getByRole("button", { name: "Next match" }).click();
    await expect.poll(() => timeOf(page).start).toBeGreaterThan(34_999 * STEP_NS);
    await page.reload();
    await expect(selected(page)).toHaveText("checkpoint");
    await expect(page.getByRole("searchbox")).toHaveValue("checkpoint");
    await page.getByRole("searchbox").fill("no such name");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("search")).toContainText("No match");
  });
});

test.describe("recorded traces", () => {
  test("lanes fold, and a reload keeps them and the rank in view", async ({ page }) => {
    await page.setViewportSize({ width: 1280, height: 520 });
    await openTimeline(page, report(trace("euler-mpi/slow-rank2")));
    await group(page, "rank 0").press("Enter");
    await expect(group(page, "rank 0")).toHaveAttribute("aria-expanded", "false");
    await expect(group(page, "rank 0")).toBeFocused();
    await page.mouse.move(...(await pointAt(page, -0.05, "rank 1")));
    await page.mouse.wheel(0, 500);
    await expect.poll(() => urlKey(page, "rank")).toBe("2");
    expect(urlKey(page, "fold")).toBe("r0");

    const lanes = page.locator(".timeline-scroller");
    await expect(lanes).toHaveJSProperty("scrollTop", 500);
    await page.reload();
    await expect(lanes).toHaveJSProperty("scrollTop", 500);
    await lanes.evaluate((lanes) => lanes.scrollTo(0, 0));
    await expect(group(page, "rank 0")).toHaveAttribute("aria-expanded", "false");
  });

  test("a match in a folded rank unfolds it", async ({ page }) => {
    await openTimeline(page, report(trace("euler-mpi/slow-rank2")), "fold=r3");
    await page.getByRole("searchbox").fill("MPI_Finalize");
    await page.getByRole("button", { name: "Previous match" }).click();
    await expect(details(page)).toContainText("MPI call on rank 3");
    await expect.poll(() => urlKey(page, "unfold")).toContain("r3");
  });

  test("a counter gives its value, and a sample its stack", async ({ page }) => {
    await openTimeline(page, report(trace("euler/gpu-metrics")));
    await page.locator(".timeline-name", { hasText: "SMs Active" }).scrollIntoViewIfNeeded();
    await expect(async () => {
      await page.mouse.move(...(await pointAt(page, 0.5, "SMs Active")));
      await expect(page.getByRole("tooltip")).toContainText(/SMs Active.*\d%/, { timeout: 1000 });
    }).toPass();

    await openTimeline(page, report(trace("fortran/advect-samples")), "find=s_limit");
    await page.keyboard.press("n");
    await expect(page.getByRole("list", { name: "Call stack" }).getByRole("listitem").first()).toContainText("s_limit");
  });

  test("awkward names stay text", async ({ page }) => {
    await openTimeline(page, report(trace("features/graph-nodes")), "find=%3C%2Fscript");
    await page.keyboard.press("n");
    await expect(selected(page)).toContainText("</script>");
  });

  test("the two timelines of a comparison move apart, and leave the URL alone", async ({ page }) => {
    await open(page, report(trace("euler/spill"), "--baseline", trace("euler/base-1")), "tab=compare");
    const [before, after] = ["Baseline", "This run"].map((name) => page.getByRole("group", { name, exact: true }));
    await before.locator("canvas").press("Enter");
    await expect(details(before)).toBeVisible();
    await expect(details(after)).toBeHidden();
    expect(urlKey(page, "event")).toBeNull();
  });
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 760 }, deviceScaleFactor: 3, hasTouch: true, colorScheme: "dark" });

  test("a tap selects and a pinch zooms, on a sharp canvas in the page's theme", async ({ page }) => {
    await openTimeline(page, report(SHORT), STEP);
    expect(await page.locator("canvas").evaluate((canvas) => canvas.width / canvas.clientWidth)).toBe(3);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    const empty = await pointAt(page, 0.9, "stream 7");
    await expect(page.locator(".timeline-frame")).toHaveCSS("background-color", await colorAt(page, empty));
    await redrawn(page, () => page.getByRole("button", { name: /theme/i }).click());
    await expect.poll(() => colorAt(page, empty)).toBe("rgb(255, 255, 255)");

    await page.touchscreen.tap(...(await pointAt(page, 0.4, "stream 7")));
    await expect(selected(page)).toHaveText("weno");
    await expectAccessible(page);

    const browser = await page.context().newCDPSession(page);
    const touch = async (type, shares) => {
      const points = await Promise.all(shares.map((share) => pointAt(page, share, "API")));
      await browser.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    };
    await touch("touchStart", [0.3, 0.7]);
    await touch("touchMove", [0.1, 0.9]);
    await touch("touchEnd", []);
    await expect.poll(() => timeOf(page).ns / STEP_NS).toBeCloseTo(0.5, 1);
  });
});

test.describe("without all events", () => {
  test("an excerpt says so, and so do a link to an event outside it and tables of a time past it", async ({ page }) => {
    const input = trace("pytorch/nsys");
    const budget = statSync(fileURLToPath(report(input))).size - 30_000;
    await openTimeline(page, report(input, "--max-size", `${budget}`), "event=r0_gpu_1_1");
    await expect(page.locator(".timeline")).toContainText("this file keeps the events of");
    await expect(page.getByRole("alert")).toHaveText("The event that this link points at is not in this timeline.");

    await page.getByRole("button", { name: "Whole run" }).click();
    await drag(page, await pointAt(page, 0.05), await pointAt(page, 0.95));
    await page.getByRole("link", { name: "Show its tables" }).click();
    const warning = page.getByText("keeps only part of the selected time");
    await expect(page.getByRole("table", { name: "kernels" })).toBeVisible();
    await expect(warning).toBeHidden();
    const { start, ns } = timeOf(page, "stretch");
    await page.goto(page.url().replace(/stretch=\w+/, `stretch=${start}_${2 * ns}`));
    await expect(warning).toBeVisible();
  });

  test("a page with tables only says how to get the events", async ({ page }) => {
    await open(page, report(SHORT, "--max-size", "1"), "tab=timeline");
    await expect(page.locator("main")).toContainText("keeps the run's tables but not its events");
  });

  test("a damaged chunk is reported, and the other lanes still work", async ({ page }) => {
    const [bytes, damaged] = [readFileSync(wlp(SHORT)), scratch("damaged.wlp")];
    // The file ends with the stream's chunk.
    bytes[bytes.length - 5] ^= 0xff;
    writeFileSync(damaged, bytes);
    await open(page, report(trace("halo/base-1")));
    await page.locator("input[type=file]").setInputFiles(damaged);
    await expect(tab(page, "Kernels")).toBeVisible();
    await tab(page, "Timeline").click();
    await expect(page.getByRole("alert")).toContainText("damaged (a checksum does not match)");
    await page.mouse.click(...(await pointAt(page, 0.5, "thread")));
    await expect(selected(page)).toHaveText("solve");
  });
});
