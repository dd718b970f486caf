// Constructed traces, in PyTorch's format, for sizes that no recording in fixtures/ has.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { counters, scratch } from "./programs.js";

/**
 * @param {string} name
 * @param {number} ts the start, in microseconds
 * @param {number} dur
 * @param {number} [correlation] ties it to its launch
 */
function kernel(name, ts, dur, correlation) {
  return { ph: "X", cat: "kernel", name, pid: 0, tid: 7, ts, dur, args: { device: 0, stream: 7, correlation } };
}

/**
 * @param {number} prefillUs
 * @returns {string} a server's trace: five times, a prefill and then twenty decode steps
 */
export function server(prefillUs) {
  const [path, traceEvents] = [scratch("server.json"), /** @type {object[]} */ ([])];
  for (let step = 0, ts = 0; step < 105; step++) {
    const [name, work, dur] = step % 21 ? ["decode", "gemv", 2000] : ["prefill", "gemm", prefillUs];
    traceEvents.push({ ph: "X", cat: "user_annotation", name, pid: 9, tid: 9, ts, dur: dur + 20 });
    traceEvents.push(kernel(work, ts + 10, dur));
    ts += dur + 30;
  }
  writeFileSync(path, JSON.stringify({ traceEvents }));
  return path;
}

/**
 * @param {string[]} names
 * @returns {string} a trace with one launch of each kernel, the first the longest
 */
export function kernelsNamed(names) {
  const path = scratch("kernels.json");
  const traceEvents = names.map((name, index) => kernel(name, index * names.length, names.length - index));
  writeFileSync(path, JSON.stringify({ traceEvents }));
  return path;
}

/**
 * @param {number} count
 * @param {number} late the rank whose kernel takes twice as long
 * @returns {string} a folder with a trace of six steps for each rank
 */
export function manyRanks(count, late) {
  const folder = scratch("ranks");
  mkdirSync(folder);
  for (let rank = 0; rank < count; rank++) {
    const host = { pid: 100 + rank, tid: 1 };
    const traceEvents = [0, 1, 2, 3, 4, 5].flatMap((step) => [
      { ph: "X", cat: "user_annotation", name: "step", ...host, ts: step * 1000, dur: 990 },
      {
        ph: "X",
        cat: "cuda_runtime",
        name: "cudaLaunchKernel",
        ...host,
        ts: step * 1000 + 2,
        dur: 5,
        args: { correlation: step + 1 },
      },
      kernel("stencil", step * 1000 + 10, rank === late ? 800 : 400, step + 1),
    ]);
    writeFileSync(join(folder, `rank${rank}.json`), JSON.stringify({ distributedInfo: { rank }, traceEvents }));
  }
  return folder;
}

/**
 * @param {number} line in the name of the kernel
 * @returns {string} the counters of `ncu-raw`, but `s_weno` moves four times the bytes in twice the time
 */
export function countersWithMoreBytes(line = 702) {
  const path = scratch("more-bytes.csv");
  const text = readFileSync(join(counters("ncu-raw"), "run.csv"), "utf8").replace("weno_702", `weno_${line}`);
  writeFileSync(path, text.replaceAll('"64,000,000"', '"256,000,000"').replace('"200,000"', '"400,000"'));
  return path;
}

/**
 * A run of 20 steps, in each of which one kernel after the other takes these microseconds.
 * @param {...number} times
 * @returns {string} the path of its trace
 */
export function kernelsTaking(...times) {
  const traceEvents = /** @type {object[]} */ ([]);
  for (let [step, ts] = [0, 0]; step < 20; step++) {
    const start = ts;
    for (const [index, dur] of times.entries()) {
      const args = { correlation: traceEvents.length + 1, device: 0, stream: 7 };
      traceEvents.push({ ph: "X", cat: "cuda_runtime", name: "cudaLaunchKernel", pid: 9, tid: 1, ts, dur: 4, args });
      traceEvents.push({
        ph: "X",
        cat: "kernel",
        name: `kernel_${"abc"[index]}`,
        pid: 0,
        tid: 7,
        ts: ts + 5,
        dur,
        args,
      });
      ts += dur + 10;
    }
    traceEvents.push({ ph: "X", cat: "user_annotation", name: "STEP", pid: 9, tid: 1, ts: start, dur: ts - start });
  }
  const path = scratch("kernels.json");
  writeFileSync(path, JSON.stringify({ traceEvents }));
  return path;
}

/**
 * @param {number} kernels in each of six steps
 * @param {number} [strays] how many of them are followed by one more
 * @returns {string} the path of its trace
 */
export function crowdedSteps(kernels, strays = 0) {
  const [path, traceEvents] = [scratch("crowded.json"), /** @type {object[]} */ ([])];
  for (let [step, ts] = [0, 0]; step < 6; step++) {
    const start = ts;
    for (let index = 0; index < kernels; index++, ts += 3) {
      traceEvents.push(kernel(`kernel_${"abcde"[index % 5]}`, ts, 2));
      if (index % 1000 === 500 && index < 1000 * strays) {
        traceEvents.push(kernel("stray", ts + 3, 400));
        ts += 401;
      }
    }
    traceEvents.push({ ph: "X", cat: "user_annotation", name: "STEP", pid: 9, tid: 1, ts: start, dur: ts - start });
  }
  writeFileSync(path, JSON.stringify({ traceEvents }));
  return path;
}
