import { countersWithMoreBytes } from "../support/constructed.js";
import { card, expect, expectAccessible, expectToFit, open, tab, test, urlKey } from "../support/page.js";
import { counters, report, trace } from "../support/programs.js";

const alone = () => report(counters("ncu-raw"));
const joined = () => report(trace("euler/base-1"), "--counters", counters("ncu-raw"));
const points = (page) => card(page, "Roofline").getByRole("link");
const point = (page, name) => card(page, "Roofline").getByRole("link", { name });
const opened = (page) => page.locator("tr:has([aria-expanded=true])");
const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

test("the roofline places each kernel on logarithmic axes, and a point leads to its row", async ({ page }) => {
  await open(page, alone());
  await expect(tab(page, "Timeline")).toHaveCount(0);
  await tab(page, "Counters").click();
  const roofline = card(page, "Roofline");
  await expect(points(page)).toHaveCount(2);
  await expect(roofline).toContainText(/FP32, roof 51.2 TFLOP\/s.*FP64, roof 25.6 TFLOP\/s.*memory, 3.20 TB\/s/s);
  await expect(roofline).toContainText("Peaks are Nsight Compute's");

  const place = async (locator) => middle(await locator.boundingBox());
  const tick = (axis, text) => place(roofline.locator(`.${axis}-ticks`).getByText(text, { exact: true }));
  const [one, ten, tera, tenTera] = await Promise.all([
    tick("x", "1"),
    tick("x", "10"),
    tick("y", "1 T"),
    tick("y", "10 T"),
  ]);
  for (const [name, intensity, teraflops] of [
    ["s_weno", 40, 25.6],
    ["s_tvd_rk", 0.1, 0.256],
  ]) {
    const { x, y } = await place(point(page, name));
    expect((x - one.x) / (ten.x - one.x)).toBeCloseTo(Math.log10(intensity), 1);
    expect((y - tera.y) / (tenTera.y - tera.y)).toBeCloseTo(Math.log10(teraflops), 1);
  }

  await point(page, "s_weno").hover();
  await expect(roofline.locator(".pointed")).toHaveText(/^s_weno:702: 25.6 TFLOP\/s at 40(\.0)? FLOP per byte, 50% /);
  await point(page, "s_weno").click();
  await expect(opened(page)).toContainText(/s_weno:702.*compute/);
  await expect(opened(page)).toBeInViewport();
  expect([urlKey(page, "tab"), urlKey(page, "row")]).toEqual(["counters", expect.stringMatching(/^kernels\./)]);
  await page.reload();
  await expect(point(page, "s_weno")).toHaveAttribute("aria-current", "true");
  await expect(page.locator(".details")).toContainText(/Memory traffic\s*128 MB.*L2 hits\s*75%/s);
  await expectAccessible(page);
  expect(await page.locator("body").innerHTML()).not.toContain("canary");
});

test("a figure that was not counted is blank, and the page says what to record", async ({ page }) => {
  await open(page, report(counters("rocprofv3")), "tab=counters");
  await expect(page.getByRole("row", { name: "s_weno" })).toContainText("75%");
  await expect(page.getByRole("row", { name: "s_weno" }).getByRole("cell", { name: /^0%?$/ })).toHaveCount(0);
  await expect(card(page, "Counters").getByRole("list")).toContainText(/FLOP.*rocprof-compute/s);
  await expect(card(page, "Roofline")).toHaveCount(0);
});

test("an arrow leads from the baseline's point to the kernel that moved, and Compare says why", async ({ page }) => {
  await open(page, report(countersWithMoreBytes(), "--baseline", counters("ncu-raw")), "tab=counters");
  const arrow = card(page, "Roofline").locator(".arrow");
  await expect(arrow).toHaveCount(1);
  const [line, now] = [await arrow.boundingBox(), middle(await point(page, "s_weno").boundingBox())];
  expect(Math.hypot(line.x - now.x, line.y + line.height - now.y), "it points down and left").toBeLessThan(15);
  expect(line.width).toBeGreaterThan(80);
  await tab(page, "Compare").click();
  await expect(page.getByRole("row", { name: "s_weno" })).toContainText(/regressed.*128 MB.*512 MB/s);
});

test("a kernel's row has its occupancy with the next threshold, and leads to the roofline and back", async ({
  page,
}) => {
  await open(page, joined(), "tab=kernels");
  await page.getByRole("button", { name: "s_weno:702" }).click();
  const details = page.locator(".details");
  await expect(details).toContainText("31%, limited by its 94 registers. At 80 registers it would be 38%.");
  await expect(details.locator(".occupancy .own")).toHaveAttribute("title", "81 to 96 registers: 31%");
  await details.getByRole("link", { name: "Show on the roofline" }).click();
  await expect(point(page, "s_weno")).toHaveAttribute("aria-current", "true");
  await point(page, "s_weno").click();
  await expect(opened(page), "the time is the trace's").toContainText(/8.1%\s*167 µs/);
  const width = async (name) => (await point(page, name).boundingBox()).width;
  expect(await width("s_weno")).toBeGreaterThan(await width("s_tvd_rk"));
  await details.getByRole("link", { name: "Open in Kernels" }).click();
  await expect(tab(page, "Kernels")).toHaveAttribute("aria-selected", "true");
  await expect(opened(page)).toContainText("s_weno:702");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 760 }, hasTouch: true, colorScheme: "dark" });

  test("the roofline fits, and a tap on a point opens its row", async ({ page }) => {
    await open(page, joined());
    await tab(page, "Counters").tap();
    for (const name of ["s_weno", "s_tvd_rk"]) {
      await expect(point(page, name).locator("span")).toBeInViewport({ ratio: 1 });
    }
    await point(page, "s_tvd_rk").tap();
    await expect(opened(page)).toContainText("s_tvd_rk:512");
    await expect(opened(page)).toBeInViewport();
    await expectToFit(page);
    await expectAccessible(page);
  });
});
