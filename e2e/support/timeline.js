// Finding things on the timeline's canvas, from what the URL and the lanes' names say.

import { writeFileSync } from "node:fs";
import { expect, marked, open, urlKey } from "./page.js";
import { scratch } from "./programs.js";

/** @typedef {import("@playwright/test").Page} Page */

const DRAWN = "warplens:timeline";
export const STEP_NS = 1_000_000;

/**
 * A constructed trace of steps of 1 ms. In each, the range `rhs` launches `weno` (200 to 600 µs), and then the step
 * launches `update` (620 to 700 µs). The last step has a range `checkpoint` too.
 * @param {number} steps
 * @returns {string} its path
 */
export function constructedTrace(steps) {
  /** @type {object[]} */
  const traceEvents = [];
  for (let step = 0; step < steps; step++) {
    /** @type {(cat: string, name: string, from: number, to: number, args?: object) => void} */
    const add = (cat, name, from, to, args = {}) => {
      const [pid, tid] = cat === "kernel" ? [0, 7] : [100, 1];
      traceEvents.push({ ph: "X", cat, name, pid, tid, ts: step * 1000 + from, dur: to - from, args });
    };
    const shape = { device: 0, stream: 7, grid: [64, 2, 1], block: [128, 1, 1], "registers per thread": 94 };
    add("user_annotation", "solve", 0, 1000);
    add("user_annotation", "rhs", 20, 100);
    add("cuda_runtime", "cudaLaunchKernel", 40, 80, { correlation: 2 * step + 1 });
    add("cuda_runtime", "cudaLaunchKernel", 120, 160, { correlation: 2 * step + 2 });
    add("kernel", "weno", 200, 600, { ...shape, correlation: 2 * step + 1 });
    add("kernel", "update", 620, 700, { ...shape, correlation: 2 * step + 2 });
    if (step === steps - 1) add("user_annotation", "checkpoint", 800, 900);
  }
  const path = scratch("constructed.json");
  writeFileSync(path, JSON.stringify({ traceEvents }));
  return path;
}

/**
 * Loads a report's timeline and waits until it is drawn.
 * @param {Page} page
 * @param {string} url
 * @param {string} [keys] of the fragment
 */
export async function openTimeline(page, url, keys = "") {
  await open(page, url, `tab=timeline&${keys}`);
  await marked(page, DRAWN);
}

/**
 * Does something, and waits until the timeline is fully drawn again.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function redrawn(page, action) {
  const times = await page.evaluate((name) => performance.getEntriesByName(name).length, DRAWN);
  await action();
  await marked(page, DRAWN, times);
}

/**
 * @param {Page} page
 * @param {string} key `t` or `stretch`
 * @returns {{start: number, ns: number}} as the address bar has it
 */
export function timeOf(page, key = "t") {
  const [start, ns] = (urlKey(page, key) ?? "").split("_").map(Number);
  return { start, ns };
}

/**
 * Waits until a time in the address bar is within 0.5% of its length from the one given.
 * @param {Page} page
 * @param {string} key
 * @param {number} start
 * @param {number} ns
 */
export async function expectTime(page, key, start, ns) {
  const error = () => (Math.abs(timeOf(page, key).start - start) + Math.abs(timeOf(page, key).ns - ns)) / ns;
  await expect.poll(error).toBeLessThan(0.005);
}

/**
 * @param {Page} page
 * @param {number} share of the canvas's width
 * @param {string} [lane] text in the name of a lane. Without it, the point is on the axis.
 * @param {number} row
 * @returns {Promise<[number, number]>} a point of the page
 */
export async function pointAt(page, share, lane, row = 0) {
  const canvas = await page.locator(".timeline canvas").boundingBox();
  const name = lane ? await page.locator(".timeline-name", { hasText: lane }).first().boundingBox() : canvas;
  if (!canvas || !name) throw new Error("the timeline is not on screen");
  return [canvas.x + share * canvas.width, name.y + 12 + 18 * row];
}

/**
 * @param {Page} page
 * @param {[number, number]} from
 * @param {[number, number]} to
 */
export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 4 });
  await page.mouse.up();
}

/**
 * @param {Page} page
 * @param {[number, number]} point of the page
 * @returns {Promise<string>} the colour of the canvas there, as CSS computes it
 */
export function colorAt(page, point) {
  return page.locator(".timeline canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    const pixel = canvas
      .getContext("2d")
      ?.getImageData((x - left) * devicePixelRatio, (y - top) * devicePixelRatio, 1, 1);
    return `rgb(${pixel?.data.slice(0, 3).join(", ")})`;
  }, point);
}

/**
 * @param {Page} page
 * @param {string} variable a colour of the theme, such as `--accent`
 * @returns {Promise<{count: number, top: number, bottom: number}>} the canvas's pixels of that colour, and the
 *   heights on the page between which they lie
 */
export function painted(page, variable) {
  return page.locator(".timeline canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas, variable) => {
    canvas.style.color = `var(${variable})`;
    const color = (getComputedStyle(canvas).color.match(/\d+/g) ?? []).slice(0, 3).map(Number);
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    const rows = [];
    for (let at = 0; at < pixels.length; at += 4) {
      if (color.every((part, index) => pixels[at + index] === part)) rows.push(Math.floor(at / 4 / canvas.width));
    }
    const onPage = (row = 0) => canvas.getBoundingClientRect().top + row / devicePixelRatio;
    return { count: rows.length, top: onPage(rows[0]), bottom: onPage(rows.at(-1)) };
  }, variable);
}
