import { readFileSync } from "node:fs";
import { kernelsNamed } from "../support/constructed.js";
import { expect, marked, open, tab, test, urlKey } from "../support/page.js";
import { report, trace, warplens } from "../support/programs.js";

const euler = () => report(trace("euler/base-1"));
const names = (page) => page.locator(".grid .label");
const heading = (page, name) => page.getByRole("columnheader", { name, exact: true }).first();
const button = (page, name) => page.getByRole("button", { name, exact: true });

async function downloadCsv(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "CSV").click()]);
  return readFileSync(await download.path(), "utf8");
}

test("a heading sorts, and a second click turns the order round", async ({ page }) => {
  await open(page, euler(), "tab=kernels");
  await expect(heading(page, "Time per step")).toHaveAttribute("aria-sort", "descending");
  await heading(page, "Name").click();
  await expect(heading(page, "Name")).toHaveAttribute("aria-sort", "ascending");
  const ascending = await names(page).allTextContents();
  expect(ascending).toEqual(ascending.toSorted());
  await heading(page, "Name").click();
  await expect(names(page)).toHaveText(ascending.toReversed());
});

test("a search looks at full names, and in the tree keeps what is around a match", async ({ page }) => {
  await open(page, euler(), "tab=kernels");
  await page.getByRole("searchbox").fill("M_WENO gpu");
  await expect(names(page)).toHaveText([/s_weno/, /s_weno/, /s_weno/]);
  await page.getByRole("searchbox").fill("no such kernel");
  await expect(page.getByText("No row matches")).toBeVisible();

  await tab(page, "Ranges").click();
  await page.getByRole("searchbox").fill("-packbuf");
  await expect(names(page).last()).toHaveText("RHS-COMM-PACKBUF");
  await expect(names(page)).toContainText(["TIMESTEP", "COMPUTE-RHS", "RHS-COMMUNICATION"]);
});

test("the tree folds, by mouse and by key, and a reload keeps it so", async ({ page }) => {
  await open(page, euler(), "tab=ranges");
  await page.getByRole("row", { name: "RHS-COMMUNICATION" }).getByRole("button", { name: "Fold" }).click();
  await page.reload();
  await expect(button(page, "RHS-WENO")).toBeVisible();
  await expect(button(page, "RHS-COMM-PACKBUF")).toHaveCount(0);
  await button(page, "RHS-COMMUNICATION").press("ArrowRight");
  await expect(button(page, "RHS-COMM-PACKBUF")).toBeVisible();
  await button(page, "TIMESTEP").press("ArrowLeft");
  await expect(names(page)).toHaveText(["TIMESTEP", "SAVE-DATA"]);
});

test("the CSV is the terminal's, for a steady step and for the whole run", async ({ page }) => {
  const stats = (...flags) =>
    warplens("stats", trace("euler/base-1"), "--table", "routines", "--format", "csv", ...flags);
  await open(page, euler(), "tab=kernels");
  await button(page, "Routines").click();
  await expect(names(page).first()).toContainText("s_weno");
  expect(await downloadCsv(page)).toBe(stats("--steady"));
  await button(page, "Whole run").click();
  await expect(heading(page, "Total")).toBeVisible();
  expect(await downloadCsv(page)).toBe(stats());
});

test("a row opens to its distribution, launch shapes and slowest instances, which lead to the timeline", async ({
  page,
}) => {
  await open(page, euler());
  await page.getByRole("region", { name: "Top kernels" }).getByRole("link", { name: "s_weno" }).first().click();
  const details = page.locator(".details");
  await expect(details.getByRole("heading")).toHaveText(["Distribution", "Slowest", "Launch shapes", "Occupancy"]);
  await expect(details.locator(".full-name")).toHaveText(/^m_weno_s_weno_\d+_gpu$/);
  await expect(details.getByRole("table")).toContainText(/RHS-WENO\s*16,384/);
  await expect(details.locator(".bins span").first()).toBeVisible();

  await details.getByRole("listitem").nth(1).getByRole("link").click();
  await marked(page, "warplens:timeline");
  expect(urlKey(page, "event")).toContain("gpu");
  await page.goBack();
  await expect(details).toBeVisible();
});

test("a routine leads to its kernels", async ({ page }) => {
  await open(page, euler(), "tab=kernels&table=routines");
  await names(page).first().click();
  await page.getByRole("link", { name: "Its kernels" }).click();
  await expect(names(page)).toHaveText([/s_weno:/, /s_weno:/, /s_weno:/]);
});

test("a stretch selected on the timeline restricts the tables until it is cleared", async ({ page }) => {
  await open(page, euler());
  const step = await page.getByRole("link", { name: /^Step 5:/ }).getAttribute("href");
  await open(page, euler(), `tab=ranges&table=ranges&q=SUBSTEP&stretch=${new URLSearchParams(step).get("t")}`);
  await expect(page.getByRole("link", { name: "selected on the timeline" })).toBeVisible();
  const count = async () => {
    const [fields, values] = (await downloadCsv(page)).split("\n").map((line) => line.split(","));
    return values[fields.indexOf("count")];
  };
  await expect(names(page)).toHaveText(["TIMESTEP-SUBSTEP"]);
  expect(await count()).toBe("3");
  await button(page, "Clear the selection").click();
  await expect(heading(page, "Time per step")).toBeVisible();
  expect(await count()).toBe("117");
});

test("of 20,000 rows only those in view exist, and the keys and a link reach any of them", async ({ page }) => {
  const kernels = Array.from({ length: 20_000 }, (_, index) => `kernel_${index}`);
  await open(page, report(kernelsNamed(kernels)), "tab=kernels");
  await expect(page.getByRole("table", { name: "kernels" })).toHaveAttribute("aria-rowcount", "20001");
  await page.locator(".grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight / 2));
  await expect(button(page, "kernel_10005")).toBeInViewport();
  expect(await names(page).count()).toBeLessThan(60);

  await button(page, "kernel_10005").focus();
  for (const key of [...Array(40).fill("ArrowUp"), ...Array(30).fill("ArrowDown")]) {
    await page.keyboard.press(key, { delay: 20 });
  }
  await expect(button(page, "kernel_9995")).toBeFocused();
  await page.keyboard.press("End");
  await expect(button(page, "kernel_19999")).toBeFocused();
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await expect(page.locator(".full-name")).toHaveText("kernel_19998");
  await page.reload();
  await expect(page.locator(".full-name")).toBeInViewport();

  await button(page, "kernel_19998").press("Escape");
  await expect(page.locator(".details")).toHaveCount(0);
  await expect(button(page, "kernel_19998")).toBeFocused();
});

test("the awkward names of a real trace stay text in every view", async ({ page }) => {
  const input = trace("features/graph-nodes");
  const { rows } = JSON.parse(warplens("stats", input, "--table", "ranges", "--format", "json"));
  const awkward = rows.map((row) => row.name).filter((name) => /[<>"|=]/.test(name));
  expect(awkward.length).toBeGreaterThan(0);
  await open(page, report(input));
  for (const name of awkward) {
    await open(page, report(input), `tab=ranges&table=ranges&scope=whole&${new URLSearchParams({ q: name })}`);
    await names(page).first().click();
    await expect(page.locator(".full-name")).toHaveText(name);
  }
  for (const each of await page.getByRole("tab").all()) {
    await each.click();
    await expect(each).toHaveAttribute("aria-selected", "true");
    await expect(page.locator(".app :is(script, img, iframe)")).toHaveCount(0);
  }
});

test("markup in a kernel's name stays text, and a formula is defused in the CSV", async ({ page }) => {
  const markup = '</script><img src=x onerror="alert(1)">';
  await open(page, report(kernelsNamed([markup, "=1+1"])), "tab=kernels");
  await names(page).first().click();
  await expect(page.locator(".full-name")).toHaveText(markup);
  await expect(page.locator("img")).toHaveCount(0);
  expect(await downloadCsv(page)).toContain("\n'=1+1,");
});
