import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, expectAccessible, open, tab, test } from "../support/page.js";
import { report, scratch, trace, warplens, wlp } from "../support/programs.js";

const euler = () => report(trace("euler/base-1"));
const bytesOf = (name) => readFileSync(wlp(trace(name)));

/** Drops files, given as their names and bytes, oldest first. */
async function drop(page, files) {
  const encoded = Object.entries(files).map(([name, bytes]) => [name, bytes.toString("base64")]);
  const dataTransfer = await page.evaluateHandle((files) => {
    const transfer = new DataTransfer();
    for (const [age, [name, text]] of files.entries()) {
      const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
      transfer.items.add(new File([bytes], name, { lastModified: age }));
    }
    return transfer;
  }, encoded);
  await page.dispatchEvent("body", "dragover", { dataTransfer });
  await expect(page.locator(".drop-veil")).toBeVisible();
  await page.dispatchEvent(".drop-veil", "drop", { dataTransfer });
}

/** A copy of a report, as `edit` leaves it. */
function edited(url, edit) {
  const path = scratch("edited.html");
  writeFileSync(path, edit(readFileSync(new URL(url), "utf8")));
  return pathToFileURL(path).href;
}

test("a dropped file replaces the report until Back, and a link to it asks for the file", async ({ page }) => {
  await open(page, euler(), "tab=kernels&q=weno");
  await drop(page, { "halo.wlp": bytesOf("halo/base-1") });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("halo.wlp");
  await tab(page, "MPI").click();
  await expect(page.getByRole("table", { name: "mpi" })).toContainText("MPI_Waitall");

  await page.reload();
  await expect(page.getByRole("heading", { name: "Drop halo.wlp here" })).toBeVisible();
  await drop(page, { "halo.wlp": bytesOf("halo/base-1") });
  await expect(page.getByRole("table", { name: "mpi" })).toContainText("MPI_Waitall");

  await page.goBack();
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("weno");
});

test("Back shows the file that its view was of, after a wrong file and after another of its name", async ({ page }) => {
  await open(page, euler());
  await drop(page, { "run.wlp": bytesOf("halo/base-1") });
  await tab(page, "MPI").click();
  await page.getByRole("button", { name: "MPI_Waitall" }).click();
  for (const [name, bytes, shows] of [
    ["wrong.wlp", Buffer.alloc(0), "not a .wlp file"],
    ["other.wlp", bytesOf("euler/base-1"), "s_weno"],
    ["run.wlp", bytesOf("euler/base-1"), "s_weno"],
  ]) {
    await drop(page, { [name]: bytes });
    await expect(page.getByRole("main")).toContainText(shows);
    await page.goBack();
    await expect(page.locator(".full-name")).toHaveText("MPI_Waitall");
  }
});

test("of two dropped files the one that ran first is the baseline, and a link keeps a swap", async ({ page }) => {
  // By file time and by name, the order would be the other.
  const files = { "change.wlp": bytesOf("euler/spill"), "main.wlp": bytesOf("euler/base-1") };
  await open(page, euler());
  await drop(page, files);
  await expect(page.getByRole("heading", { name: "Regressed" })).toBeVisible();
  await expect(page.getByRole("banner")).toContainText(/change\.wlp.*against main\.wlp/s);
  await page.getByRole("button", { name: "Swap" }).click();
  await expect(page.getByRole("heading", { name: "Improved" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Drop change.wlp and main.wlp here" })).toBeVisible();
  await drop(page, files);
  await expect(page.getByRole("heading", { name: "Improved" })).toBeVisible();
});

test("dropped files get the terminal's verdict, by the thresholds that the baseline was made with", async ({
  page,
}) => {
  const config = scratch("warplens.toml");
  writeFileSync(config, "device_floor_percent = 20");
  const [baseline, run] = [wlp(trace("euler/base-1"), "--config", config), wlp(trace("euler/riemann10"))];
  const { verdict, reason } = JSON.parse(warplens("diff", run, "--baseline", baseline, "--format", "json"));
  await open(page, euler());
  await drop(page, { "main.wlp": readFileSync(baseline), "change.wlp": readFileSync(run) });
  expect(verdict).toBe("unchanged");
  await expect(page.getByRole("region", { name: "Verdict" })).toContainText(reason);
});

test("a page without a run asks for a file, which can be chosen too", async ({ page }) => {
  await page.goto(edited(euler(), (html) => html.replace('id="warplens-manifest"', "")));
  await expect(page.getByRole("heading", { name: "Drop a .wlp file here" })).toBeVisible();
  await expectAccessible(page);
  const choose = page.getByRole("button", { name: "Choose files" }).click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), choose]);
  await chooser.setFiles(wlp(trace("euler/base-1")));
  await expect(page.getByRole("heading", { name: "A step takes" })).toBeVisible();
});

test("a file that cannot be read gets a message with its name and the cause", async ({ page }) => {
  const good = bytesOf("euler/base-1");
  const withByte = (at, byte) => Buffer.from(good).fill(byte, at, at + 1);
  await open(page, euler());
  for (const [name, bytes, cause] of [
    ["empty.wlp", Buffer.alloc(0), "not a .wlp file"],
    ["trace.sqlite.gz", readFileSync(trace("euler/base-1")), "not a .wlp file. warplens convert"],
    ["cut.wlp", good.subarray(0, 100), "the .wlp file is cut off"],
    ["newer.wlp", withByte(8, 9), "this is .wlp format version 9"],
    ["flipped.wlp", withByte(50, ~good[50]), "the .wlp file is damaged"],
  ]) {
    await drop(page, { [name]: bytes });
    await expect(page.getByRole("alert")).toContainText(`${name}: ${cause}`);
  }
  await drop(page, { "0.wlp": good, "1.wlp": good, "2.wlp": good });
  await expect(page.getByRole("alert")).toContainText("warplens merge");
  await expectAccessible(page);
});

test("a file that ends after its head shows the summary, and says why the rest is missing", async ({ page }) => {
  const good = bytesOf("euler/base-1");
  await open(page, euler());
  await drop(page, { "head.wlp": good.subarray(0, 20 + good.readUInt32LE(12)) });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("head.wlp");
  await expect(page.getByRole("heading", { name: "A step takes" })).toBeVisible();
  for (const name of ["Kernels", "Timeline"]) {
    await tab(page, name).click();
    await expect(page.getByRole("tabpanel", { name })).toContainText("the .wlp file is cut off", { ignoreCase: true });
  }
});

test("a page whose download stopped after the viewer says so", async ({ page }) => {
  const afterViewer = (html) => html.indexOf("</script>", html.indexOf("<script>")) + 100;
  await open(
    page,
    edited(euler(), (html) => html.slice(0, afterViewer(html))),
    "tab=kernels",
  );
  await expect(page.getByRole("alert")).toContainText("The page is cut off");
});

test("a report that had no room for its whole timeline says so", async ({ page }) => {
  await open(page, report(trace("euler/base-1"), "--max-size", "1kB"));
  await expect(page.getByRole("region", { name: "About this run" })).toContainText(/this report keeps/i);
});

test("a panic shows a message instead of a frozen page", async ({ page, faults }) => {
  await open(page, euler());
  // The framework panics when the browser refuses it a node.
  await page.evaluate(() => {
    document.createElementNS = () => {
      throw new Error("refused");
    };
  });
  await tab(page, "Kernels").click();
  await expect(page.getByRole("alert")).toContainText("The viewer has stopped");
  expect(faults.splice(0).join()).toContain("panicked");
});
