// Tells whether the committed WebAssembly still does what its source does.
//
// Two compilers never give the same bytes, so bytes are not compared. Every call that a test's page makes is recorded, and
// is put to both the committed build and a fresh one. They import nothing, so equal builds give equal answers.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const COMMITTED = readFileSync(join(import.meta.dirname, "../../web/client/tickback.wasm"));

/** Runs in the page, before its own scripts. */
export function recordCalls() {
  const instantiate = WebAssembly.instantiate;
  window.recordedCalls = [];
  WebAssembly.instantiate = async (module) => {
    const [{ memory, reserve, call }, calls] = [(await instantiate(module)).exports, []];
    window.recordedCalls.push(calls);
    let place;
    const exports = {
      memory,
      reserve: (length) => (place = [reserve(length), length])[0],
      call: (length) => calls.push([length, new Uint8Array(memory.buffer, ...place).slice()]) && call(length),
    };
    return { exports };
  };
}

/** For each instance of the page, its calls. */
export async function recordedCalls(page) {
  const text = await page.evaluate(() =>
    JSON.stringify(window.recordedCalls.map((calls) => calls.map(([length, bytes]) => [length, bytes.toBase64()]))),
  );
  return JSON.parse(text).map((calls) => calls.map(([length, bytes]) => [length, Buffer.from(bytes, "base64")]));
}

/** The first of the calls that two builds answer differently, with both answers. */
export function firstDifference(calls, ...builds) {
  const instances = builds.map((build) => new WebAssembly.Instance(new WebAssembly.Module(build)).exports);
  for (const [length, bytes] of calls) {
    const answers = instances.map(({ memory, reserve, call }) => {
      const start = reserve(bytes.length);
      bytes.copy(Buffer.from(memory.buffer, start));
      const at = call(length);
      const answer = Buffer.from(memory.buffer, at);
      return answer.subarray(8, 8 + answer.readUInt32LE(0) + answer.readUInt32LE(4));
    });
    if (!answers[0].equals(answers[1]))
      return [bytes.subarray(0, length), ...answers].map((it) => `${it}`.slice(0, 2000));
  }
  return null;
}

/** tests/system/test_web.py names the fresh build in FRESH_WASM. */
export async function checkCallsAgainstFreshBuild(page) {
  const fresh = process.env.FRESH_WASM && readFileSync(process.env.FRESH_WASM);
  if (!fresh || fresh.equals(COMMITTED)) return;
  for (const calls of await recordedCalls(page)) {
    const difference = firstDifference(calls, COMMITTED, fresh);
    assert.equal(
      difference,
      null,
      `web/client/tickback.wasm is stale; run scripts/build-web.\n${difference?.join("\n")}`,
    );
  }
}
