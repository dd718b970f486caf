import { crowdedSteps, server } from "../support/constructed.js";
import { card, expect, expectAccessible, expectToFit, marked, open, test, urlKey } from "../support/page.js";
import { report, trace } from "../support/programs.js";

const against = (run, baseline) => report(trace(run), "--baseline", trace(baseline));
const aligned = (page) => card(page, "Aligned step");
const differences = (page) => page.getByRole("list", { name: "Largest differences" }).getByRole("button");
const selected = (page) => card(page, "Selected pair");

async function openAligned(page, url, keys = "") {
  await open(page, url, `tab=compare&${keys}`);
  await marked(page, "warplens:aligned");
  await aligned(page).locator("canvas").scrollIntoViewIfNeeded();
}

/** How far the delay curve rises in each separate climb, in pixels. */
function climbs(page) {
  return page.locator("canvas.aligned").evaluate((canvas) => {
    const { width, height } = canvas;
    const pixels = canvas.getContext("2d").getImageData(0, height - 90, width, 90).data;
    // Only the line is a strong colour.
    const isLine = (x, y) => Math.abs(pixels[4 * (y * width + x)] - pixels[4 * (y * width + x) + 2]) > 70;
    const heights = Array.from({ length: width }, (_, x) => [...Array(90).keys()].find((y) => isLine(x, y)));
    const rises = [0];
    heights
      .filter((y) => y !== undefined)
      .forEach((y, at, all) => {
        if (at > 20 && y >= all[at - 20]) rises.push(0);
        else if (at > 0) rises[rises.length - 1] += all[at - 1] - y;
      });
    return rises.filter((rise) => rise > 8);
  });
}

test("three stray copies are three insertions and three jumps, and the keyboard opens them", async ({ page }) => {
  await openAligned(page, against("euler/hostcopy", "euler/base-1"));
  await expect(aligned(page)).toContainText("On the GPU, 3 events are inserted.");
  await expect(differences(page).first()).toContainText(/3 × .*host.*, inserted/i);
  expect(await climbs(page)).toHaveLength(3);

  await page.locator("canvas.aligned").press("n");
  await expect(selected(page)).toContainText(/inserted.*Baseline\s*absent.*COMPUTE-RHS/s);
  await expect(page.getByRole("group", { name: "This run" }).getByLabel("Selected event")).toContainText("copy");
  await expect(page.getByRole("group", { name: "Baseline" }).getByLabel("Selected event")).toHaveCount(0);
  await page.locator("canvas.aligned").press("ArrowRight");
  await expect(selected(page)).toContainText("matched");
  await expectAccessible(page);
});

test("renamed kernels are matched, and a click opens one in both runs", async ({ page }) => {
  await openAligned(page, against("euler/spill", "euler/base-1"));
  await expect(aligned(page)).toContainText("No GPU work, range or MPI call is inserted or removed.");
  for (const place of [0, 1, 2]) await expect(differences(page).nth(place)).toContainText(/\+.* 3 × s_weno/);
  await differences(page).filter({ hasText: "s_weno:833" }).click();
  const opened = (name) => page.getByRole("group", { name }).getByLabel("Selected event");
  await expect(opened("Baseline")).toContainText("s_weno:821");
  await expect(opened("This run")).toContainText("s_weno:833");

  await expect.poll(() => urlKey(page, "pair")).not.toBeNull();
  await page.reload();
  await expect(selected(page)).toContainText(/s_weno:833.*Was\s*s_weno:821/s);
});

test("moved lines give a flat line, also on a phone", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await openAligned(page, against("euler/shifted", "euler/base-1"));
  await expect(aligned(page)).toContainText("No GPU work, range or MPI call is inserted or removed.");
  expect(await climbs(page)).toEqual([]);
  const { width, height } = await page.locator("canvas.aligned").boundingBox();
  await page.locator("canvas.aligned").click({ position: { x: width / 2, y: height - 40 } });
  await expect(selected(page)).toContainText("matched");
  await expectToFit(page);
});

test("it opens on the late rank, and another rank or phase can be chosen", async ({ page }) => {
  await openAligned(page, against("euler-mpi/slow-rank2", "euler-mpi/one-file"));
  await expect(page.getByRole("spinbutton", { name: "Rank" })).toHaveValue("2");
  await expect(aligned(page)).toContainText("On the GPU, 27 events are inserted.");
  await page.getByRole("spinbutton", { name: "Rank" }).fill("1");
  await page.keyboard.press("Enter");
  await expect(aligned(page)).toContainText("No GPU work, range or MPI call is inserted or removed.");

  await openAligned(page, report(server(60_000), "--baseline", server(40_000)));
  await aligned(page).getByRole("button", { name: "prefill" }).click();
  await expect(differences(page).first()).toContainText("+20.0 ms in 1 × gemm");
  await aligned(page).getByRole("button", { name: "decode" }).click();
  await expect(differences(page)).toHaveCount(0);
});

test("a few strays are found among 20,000 kernels", async ({ page }) => {
  await openAligned(page, report(crowdedSteps(20_000, 4), "--baseline", crowdedSteps(20_000)));
  await expect(aligned(page)).toContainText("On the GPU, 4 events are inserted.");
  await page.locator("canvas.aligned").press("w");
  await expect.poll(() => urlKey(page, "pair-t")).not.toBeNull();
});
