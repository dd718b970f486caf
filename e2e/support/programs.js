// The programs that the tests run, and the files that they make with them.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const WARPLENS = process.env.WARPLENS ?? join(ROOT, "target/debug/warplens");

const SCRATCH = mkdtempSync(join(tmpdir(), "warplens-e2e-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/**
 * @param {...string} names
 * @returns {string} the first of the programs that is on PATH
 */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
  if (!found) throw new Error(`the browser tests need ${names[0]} on PATH`);
  return found;
}

/**
 * @param {string} name
 * @returns {string} a path in a new folder, which goes when the tests end
 */
export function scratch(name) {
  return join(mkdtempSync(join(SCRATCH, "test-")), name);
}

/**
 * @param {string} name such as `euler/base-1`, or the folder `euler-mpi/slow-rank2`
 * @returns {string} the path of a recorded nsys trace
 */
export function trace(name) {
  const path = join(ROOT, "fixtures/nsys", name);
  return existsSync(path) ? path : `${path}.sqlite.gz`;
}

/**
 * @param {string} layout such as `ncu-raw`
 * @returns {string} the folder of a constructed counter result
 */
export function counters(layout) {
  return join(ROOT, "fixtures/counters", layout);
}

/**
 * @param {...string} args
 * @returns {string} the standard output. Any exit status but 0 throws.
 */
export function warplens(...args) {
  return execFileSync(WARPLENS, args, { encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28, cwd: SCRATCH });
}

/** @type {Map<string, string>} */
const made = new Map();

/**
 * @param {string} name
 * @param {string[]} args
 * @returns {string} the path of a command's output, which is made once for all tests
 */
function output(name, args) {
  const key = JSON.stringify(args);
  const path = made.get(key) ?? scratch(name);
  if (!made.has(key)) warplens(...args, "-o", path);
  made.set(key, path);
  return path;
}

/**
 * @param {...string} args the inputs and flags of `warplens report`
 * @returns {string} the page's `file:` URL
 */
export function report(...args) {
  return pathToFileURL(output("report.html", ["report", ...args])).href;
}

/**
 * @param {...string} args the inputs and flags of `warplens scaling`
 * @returns {string} the page's `file:` URL
 */
export function scaling(...args) {
  return pathToFileURL(output("scaling.html", ["scaling", ...args])).href;
}

/**
 * @param {...string} args the inputs and flags of `warplens convert`
 * @returns {string} the file's path
 */
export function wlp(...args) {
  return output("run.wlp", ["convert", ...args]);
}

/**
 * Starts a program that prints where it listens.
 * @param {string} program
 * @param {string[]} args
 * @returns {Promise<{url: string, stop: () => void}>} the URL has no slash at its end
 */
export async function listen(program, args) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "ignore"], cwd: SCRATCH });
  await once(child, "spawn");
  for await (const line of createInterface({ input: child.stdout })) {
    const address = line.match(/127\.0\.0\.1:\d+/);
    if (address) {
      child.stdout.resume();
      return { url: `http://${address[0]}`, stop: () => void child.kill() };
    }
  }
  throw new Error(`${program} ended without listening`);
}

/**
 * Runs `warplens serve` on a free port.
 * @param {string} input
 */
export function serve(input) {
  return listen(WARPLENS, ["serve", input, "--port", "0"]);
}
