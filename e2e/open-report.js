// Opens the report that the first argument names in Chromium, and fails unless it shows the time of a step.

import { pathToFileURL } from "node:url";
import { chromium } from "@playwright/test";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
try {
  const page = await browser.newPage();
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.waitForFunction(() => performance.getEntriesByName("warplens:summary").length > 0);
  await page.getByRole("heading", { name: "A step takes" }).waitFor();
} finally {
  await browser.close();
}
