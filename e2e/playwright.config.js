import { defineConfig } from "@playwright/test";
import { findProgram } from "./support/programs.js";

export default defineConfig({
  testDir: "tests",
  outputDir: process.env.E2E_RESULTS ?? "results",
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // The default is half of the cores, which on two leaves one idle.
  workers: 2,
  // No test measures time, so these only have to outlast a busy machine.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome"),
    },
    viewport: { width: 1280, height: 800 },
    screenshot: "only-on-failure",
  },
});
