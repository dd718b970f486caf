import { expect, expectAccessible, expectToFit, marked, open, tab, test, urlKey } from "../support/page.js";
import { report, trace } from "../support/programs.js";

const euler = () => report(trace("euler/base-1"));
const selectedTab = (page) => page.getByRole("tab", { selected: true });

test("a copied link reproduces the view in another browser", async ({ page, context, browser }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, euler(), "tab=kernels");
  await page.getByRole("button", { name: "Whole run" }).click();
  await page.getByRole("button", { name: "Median" }).click();
  await page.getByRole("button", { name: "s_weno" }).first().click();
  await page.getByRole("searchbox").fill("s_weno gpu");
  await page.getByRole("button", { name: "Copy link" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();

  const other = await browser.newPage();
  await open(other, await page.evaluate(() => navigator.clipboard.readText()));
  await expect(other.getByRole("searchbox")).toHaveValue("s_weno gpu");
  await expect(other.locator(".details")).toBeVisible();
  await expect(other.getByRole("main")).toHaveText(await page.getByRole("main").textContent());
  await other.close();
});

test("Back undoes a row, a sort and a tab in turn, and typing adds no steps", async ({ page }) => {
  await open(page, euler());
  await tab(page, "Kernels").click();
  await page.getByRole("searchbox").pressSequentially("weno");
  await page.getByRole("button", { name: "Max" }).click();
  await page.getByRole("button", { name: "s_weno" }).first().click();
  await expect(page.locator(".details")).toBeVisible();

  await page.goBack();
  await expect(page.locator(".details")).toHaveCount(0);
  await page.goBack();
  await expect(page.locator("[aria-sort]")).toHaveText("Time per step");
  await page.goBack();
  await expect(selectedTab(page)).toHaveText("Summary");
  await page.goForward();
  await expect(page.getByRole("searchbox")).toHaveValue("weno");
});

test("a link with keys and values that mean nothing here still opens", async ({ page }) => {
  await open(page, euler(), "tab=kernels&row=kernels.ffffffffffff&sort=gone&later=1&stretch=x&table=mpi");
  await expect(page.getByRole("table", { name: "kernels" })).toContainText("s_weno");
  await open(page, euler(), "tab=mpi&zoom=0");
  await expect(selectedTab(page)).toHaveText("Summary");
});

test("the keyboard changes tabs, searches, opens a row and lists the keys", async ({ page }) => {
  await open(page, euler());
  await page.keyboard.press("3");
  await expect(selectedTab(page)).toHaveText("Ranges");
  await page.keyboard.press("ArrowRight");
  await expect(selectedTab(page)).toHaveText("Kernels");
  await page.keyboard.press("Home");
  await expect(selectedTab(page)).toHaveText("Summary");

  await page.keyboard.press("/");
  await expect(page.getByRole("searchbox")).toBeFocused();
  await page.keyboard.type("rusanov_1127");
  await expect.poll(() => urlKey(page, "q")).toBe("rusanov_1127");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.locator(".full-name")).toContainText("rusanov_1127");

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText(/Everywhere.*Tables.*Timeline/s);
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("the theme follows the system until it is chosen, and the choice lasts", async ({ page }) => {
  await open(page, euler());
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("button", { name: "Light theme" }).click();
  await page.reload();
  await marked(page, "warplens:summary");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});

const comparison = [trace("euler/spill"), "--baseline", trace("euler/base-1")];
for (const [name, inputs, colorScheme, width] of [
  ["a comparison", comparison, "light", 1280],
  ["a comparison", comparison, "dark", 360],
  ["four ranks", [trace("euler-mpi/slow-rank2")], "dark", 1280],
  ["awkward names", [trace("features/graph-nodes")], "light", 360],
]) {
  test(`every tab of ${name} is accessible and fits, ${colorScheme} and ${width} pixels wide`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await open(page, report(...inputs));
    for (const each of await page.getByRole("tab").all()) {
      await each.click();
      await expect(each).toHaveAttribute("aria-selected", "true");
      await expect(page.locator(".loading")).toHaveCount(0);
      const rows = page.locator(".grid .row .label");
      if ((await rows.count()) > 0) await rows.first().click();
      await expectAccessible(page);
      await expectToFit(page);
    }
  });
}
