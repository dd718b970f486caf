import { card, expect, expectAccessible, open, test, urlKey } from "../support/page.js";
import { report, trace } from "../support/programs.js";
import { openTimeline } from "../support/timeline.js";

const notes = (page) => page.getByRole("complementary", { name: "Notes in this link" });

async function addNote(page, text) {
  await page.getByRole("button", { name: "Add a note" }).click();
  await page.getByRole("textbox", { name: "Note on" }).fill(text);
  await page.keyboard.press("Enter");
}

test("notes on a row, an event and a time travel in the link, as text", async ({ context, page }) => {
  const hostile = "<img src=x onerror=alert(1)> **passes** @team & more";
  await open(page, report(trace("euler/base-1")), "tab=kernels");
  await page.getByRole("button", { name: "s_weno:821" }).click();
  await addNote(page, hostile);
  await page.getByRole("link", { name: "Show in timeline" }).click();
  await expect(card(page, "Selected event")).toBeVisible();
  await addNote(page, "the slowest");
  await page.locator(".timeline canvas").press("m");
  await page.locator(".timeline canvas").press("Escape");
  await addNote(page, "this time");
  await page.getByRole("tab", { name: "Summary" }).click();

  const other = await context.newPage();
  await open(other, page.url());
  await expect(notes(other)).toContainText("not findings of warplens");
  await expect(notes(other).locator("q")).toHaveText([hostile, "the slowest", "this time"]);
  await notes(other).getByRole("link", { name: "On an event" }).click();
  await expect(card(other, "Selected event")).toContainText("s_weno:821");
  await notes(other).getByRole("link", { name: "On a time" }).click();
  await expect(other.locator(".timeline-stretch")).toBeVisible();
  await notes(other).getByRole("link", { name: "On a row of Kernels" }).click();
  await expect(other.locator("tr.open .note-number")).toHaveText("1");
  await expectAccessible(other);
  await other.getByRole("button", { name: "Remove note 2" }).click();
  await expect(notes(other).locator("q")).toHaveCount(2);
});

test("Copy for review has the link, the verdict, the selection's figures and the notes", async ({ context, page }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, report(trace("euler/spill"), "--baseline", trace("euler/base-1")), "tab=compare");
  await page.locator(".grid").getByRole("button", { name: "s_weno:833" }).click();
  await addNote(page, "ask @team");
  await page.getByRole("button", { name: "Copy for review" }).click();
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toContain(`](${page.url()}): **regressed**.`);
  expect(copied).toMatch(/^- `s_weno:833`: .*\+1\.49 ms.*\+285%/m);
  expect(copied).toContain("> Note on a row of Compare: ask `@team`");
});

test("a pinned lane stays at the top, in the link and after following a link", async ({ page }) => {
  await openTimeline(page, report(trace("euler-mpi/slow-rank2")), "rank=2");
  const lanes = page.locator(".timeline-name.first");
  await lanes.filter({ hasText: "stream" }).filter({ visible: true }).nth(1).getByLabel("Pin to the top").click();
  await expect(lanes.first()).toContainText(/GPU 0 stream \d+, rank \d/);
  const [title, pin] = [await lanes.first().textContent(), urlKey(page, "pin")];

  await page.getByRole("tab", { name: "Kernels" }).click();
  await page.locator(".grid .label").first().click();
  await page.getByRole("link", { name: "Show in timeline" }).click();
  await expect(card(page, "Selected event")).toBeVisible();
  expect(urlKey(page, "pin")).toBe(pin);
  await openTimeline(page, report(trace("euler-mpi/slow-rank2")), `pin=${pin}`);
  await expect(lanes.first()).toHaveText(title);
  await lanes.first().getByLabel("Pin to the top").click();
  await expect(lanes.first()).toHaveText("rank 0");
});
