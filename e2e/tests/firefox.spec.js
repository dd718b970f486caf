// Playwright drives only its own build of Firefox, so this speaks WebDriver to the system's.

import { expect, test } from "@playwright/test";
import { counters, findProgram, listen, report, scaling, trace } from "../support/programs.js";

async function post(url, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(value.message);
  return value;
}

test("Firefox shows the verdict, an open row, the timeline, the roofline, the path, messages and a study", async () => {
  const url = report(trace("euler/spill"), "--baseline", trace("euler/base-1"));
  const driver = await listen(findProgram("geckodriver"), ["--port", "0"]);
  let session;
  try {
    const alwaysMatch = { "moz:firefoxOptions": { args: ["-headless"] }, timeouts: { implicit: 30_000 } };
    const { sessionId } = await post(`${driver.url}/session`, { capabilities: { alwaysMatch } });
    session = `${driver.url}/session/${sessionId}`;
    const run = (script) => post(`${session}/execute/sync`, { script: `return ${script}`, args: [] });
    const marks = () => run("performance.getEntriesByType('mark').map((mark) => mark.name)");
    const text = (selector) => expect.poll(() => run(`document.querySelector('${selector}')?.innerText ?? ''`));
    const click = async (value) => {
      const [element] = Object.values(await post(`${session}/element`, { using: "css selector", value }));
      await post(`${session}/element/${element}/click`, {});
    };

    await post(`${session}/url`, { url });
    await expect.poll(marks).toContain("warplens:summary");
    await text(".verdict").toContain("Regressed");
    await click("#tab-kernels");
    await click(".grid .label");
    await text(".details").toContain("Launch shapes");
    await click(".slowest a");
    await expect.poll(marks).toContain("warplens:timeline");
    expect(await run("document.querySelector('[role=alert]')?.innerText ?? null")).toBeNull();
    await click("#tab-compare");
    await text(".grid .row").toContain("regressed");

    await post(`${session}/url`, { url: report(counters("ncu-raw")) });
    await click("#tab-counters");
    await click(".roofline a[aria-label^=s_weno]");
    await text(".details").toContain("128 MB");

    await post(`${session}/url`, { url: report(trace("chain/relay-6")) });
    await click("#tab-critical-path");
    await text(".grid .row").toContain("44%");
    await click("#tab-messages");
    await click(".matrix a[aria-label^='From rank 2 to rank 3']");
    await text("tr:has([aria-expanded=true])").toContain("701 ms");

    await post(`${session}/url`, { url: scaling(trace("chain/main-1"), trace("chain/main-8")) });
    await text(".reason").toContain("8 ranks: 52% efficiency");
    expect(await run("document.querySelector('g.now').getBoundingClientRect().width")).toBeGreaterThan(400);
  } finally {
    if (session) await fetch(session, { method: "DELETE" });
    driver.stop();
  }
});
