// What every test does with a page.

import { test as base, expect } from "@playwright/test";
import axe from "axe-core";

export { expect };

/** @typedef {import("@playwright/test").Page} Page */

/** @type {import("@playwright/test").Fixtures<{faults: string[]}, {}, import("@playwright/test").PlaywrightTestArgs>} */
const fixtures = {
  // Errors in the console, dialogs, and requests from a page on disk or to another server. Any of them fails the test.
  // A test that provokes one checks it, and empties the list.
  faults: [
    async ({ context }, use) => {
      /** @type {string[]} */
      const faults = [];
      context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
      context.on("weberror", (error) => faults.push(String(error.error())));
      context.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
      context.on("request", (request) => {
        const [from, to] = [new URL(request.frame().url() || "about:blank"), new URL(request.url())];
        const isOwn = to.protocol === "blob:" || (from.protocol === "http:" && from.origin === to.origin);
        if (!request.isNavigationRequest() && !isOwn) faults.push(`request: ${to}`);
      });
      await use(faults);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
};

export const test = base.extend(fixtures);

/**
 * Waits until the page has left a `performance.mark` more than `times` times.
 * @param {Page} page
 * @param {string} name
 */
export async function marked(page, name, times = 0) {
  await expect.poll(() => page.evaluate((it) => performance.getEntriesByName(it).length, name)).toBeGreaterThan(times);
}

/**
 * Loads a report and waits for its first screen.
 * @param {Page} page
 * @param {string} url
 * @param {string} [keys] of the fragment, such as `tab=kernels&q=weno`
 */
export async function open(page, url, keys) {
  await page.goto(keys ? `${url}#v=1&${keys}` : url);
  await marked(page, "warplens:summary");
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function tab(page, name) {
  return page.getByRole("tab", { name, exact: true });
}

/**
 * @param {Page} page
 * @param {string} key
 * @returns {string | null} its value in the address bar, which follows typing and dragging after a moment
 */
export function urlKey(page, key) {
  return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
}

/**
 * Fails on any serious or critical violation that axe-core finds.
 * @param {Page} page
 */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  /** @type {axe.AxeResults} */
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(grave.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function card(page, name) {
  return page.getByRole("region", { name, exact: true });
}

/**
 * Fails if the page scrolls sideways.
 * @param {Page} page
 */
export async function expectToFit(page) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize()?.width);
}
