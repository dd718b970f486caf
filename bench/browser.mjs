// Measures one page in a fresh Chromium, and prints the figures as JSON.
// Usage: node browser.mjs first-screen|frames|aligned|perfetto URL

import { createRequire } from "node:module";

/** @typedef {import("../e2e/node_modules/@playwright/test/index.js").Page} Page */
/** @type {typeof import("../e2e/node_modules/@playwright/test/index.js")} */
const { chromium } = createRequire(new URL("../e2e/", import.meta.url))("@playwright/test");

const PATIENCE_MS = 420_000;

/**
 * @param {Page} page
 * @param {string} name
 */
async function waitForMark(page, name) {
  await page.waitForFunction((name) => performance.getEntriesByName(name).length > 0, name, { polling: 100 });
}

/** @type {Record<string, (page: Page, url: string) => Promise<Record<string, number>>>} */
const tasks = {
  async "first-screen"(page, url) {
    await page.goto(url);
    await waitForMark(page, "warplens:summary");
    return page.evaluate(() => {
      const painted = performance.getEntriesByName("warplens:summary")[0].startTime;
      const requests = /** @type {PerformanceResourceTiming[]} */ (
        ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type))
      );
      const before = requests.filter((request) => request.responseEnd <= painted);
      return { seconds: painted / 1000, bytes: before.reduce((sum, request) => sum + request.transferSize, 0) };
    });
  },

  async frames(page, url) {
    await page.addInitScript(watchLongTasks);
    await page.goto(url);
    await waitForMark(page, "warplens:timeline");
    await page.getByRole("button", { name: "Whole run" }).click();
    return page.evaluate(panAndZoom, ".timeline canvas");
  },

  async aligned(page, url) {
    await page.addInitScript(watchLongTasks);
    await page.goto(url);
    await waitForMark(page, "warplens:aligned");
    await page.locator("canvas.aligned").scrollIntoViewIfNeeded();
    return page.evaluate(panAndZoom, "canvas.aligned");
  },

  async perfetto(page, url) {
    // Perfetto also asks for things on the web, and looks for a helper on another port.
    const elsewhere = (/** @type {URL} */ address) => address.origin !== new URL(url).origin;
    await page.context().route(elsewhere, (route) => route.abort());
    await page.context().routeWebSocket(elsewhere, (socket) => socket.close());
    await page.goto(`${url}#!/?url=${url}trace.json.gz`);
    await page.waitForFunction(() => document.querySelector(".pf-track") !== null, null, { polling: 50 });
    return page.evaluate(() => ({ seconds: performance.now() / 1000 }));
  },
};

/** Runs in the page. Leaves a measure for each task of over 50 ms. */
function watchLongTasks() {
  new PerformanceObserver((list) => {
    for (const task of list.getEntries())
      performance.measure("long", { start: task.startTime, duration: task.duration });
  }).observe({ type: "longtask" });
}

/**
 * Runs in the page. Gives a canvas one turn of the wheel a frame: in from the whole, along it, and out.
 * @param {string} selector
 */
async function panAndZoom(selector) {
  const FRAME_MS = 1000 / 60;
  const [canvas] = document.querySelectorAll(selector);
  const box = canvas.getBoundingClientRect();
  const at = { clientX: box.left + box.width * 0.6, clientY: box.top + 100, bubbles: true, cancelable: true };
  // Eight stages narrow the window about 10,000 times, and each pans by more than its width.
  const stage = [...Array(4).fill({ deltaX: 0, deltaY: -100 }), ...Array(36).fill({ deltaX: 40, deltaY: 0 })];
  const inwards = [1, -1, 1, -1, 1, -1, 1, -1].flatMap((way) =>
    stage.map(({ deltaX, deltaY }) => ({ deltaX: way * deltaX, deltaY })),
  );
  const outwards = inwards.map(({ deltaX, deltaY }) => ({ deltaX, deltaY: -deltaY }));

  const afterPaint = new MessageChannel();
  const [costs, starts] = /** @type {number[][]} */ ([[], []]);
  for (const turn of [...inwards, ...outwards]) {
    // Asked for before the event, so this callback comes before the viewer's own.
    const frameBegins = new Promise((resolve) => requestAnimationFrame(() => resolve(performance.now())));
    const sent = performance.now();
    const ignored = canvas.dispatchEvent(new WheelEvent("wheel", { ...at, ...turn, ctrlKey: true }));
    if (ignored) throw new Error("the timeline did not take the wheel");
    await null;
    const handling = performance.now() - sent;
    const began = await frameBegins;
    await new Promise((resolve) => {
      afterPaint.port1.onmessage = resolve;
      afterPaint.port2.postMessage(null);
    });
    costs.push(handling + performance.now() - began);
    starts.push(began);
  }

  const summaryPainted = performance.getEntriesByName("warplens:summary")[0].startTime;
  const long = performance.getEntriesByName("long").filter((task) => task.startTime >= summaryPainted);
  const late = starts.filter((start, index) => index > 0 && start - starts[index - 1] > 1.5 * FRAME_MS);
  return {
    p95_ms: costs.sort((a, b) => a - b)[Math.floor(costs.length * 0.95)],
    on_time: 1 - late.length / starts.length,
    longest_task_ms: Math.max(0, ...long.map((task) => task.duration)),
  };
}

const [task, url] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
  page.setDefaultTimeout(PATIENCE_MS);
  console.log(JSON.stringify(await tasks[task](page, url)));
} finally {
  await browser.close();
}
