// Checks that the committed WebAssembly, web/client/tickback.wasm, still behaves like a fresh build of its source.
//
// Different compilers give different bytes, so the check compares behaviour. The harness records every call that a
// test's page makes into the WebAssembly, and replays the calls on both builds. The builds import nothing, so
// equivalent builds give identical replies.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const COMMITTED_WASM = readFileSync(join(import.meta.dirname, "../../web/client/tickback.wasm"));

/**
 * Runs in the page, before the page's own scripts. Wraps each new WebAssembly instance so that its calls are recorded
 * in `window.recordedCalls`. A call is `[jsonLength, bytes]`, where the bytes are the request's JSON and then its raw
 * data.
 */
export function recordCalls() {
  const instantiate = WebAssembly.instantiate;
  window.recordedCalls = [];
  WebAssembly.instantiate = async (module) => {
    const { memory, reserve, call } = (await instantiate(module)).exports;
    const calls = [];
    window.recordedCalls.push(calls);
    let request;
    const exports = {
      memory,
      reserve: (length) => {
        request = { start: reserve(length), length };
        return request.start;
      },
      call: (jsonLength) => {
        calls.push([jsonLength, new Uint8Array(memory.buffer, request.start, request.length).slice()]);
        return call(jsonLength);
      },
    };
    return { exports };
  };
}

/** Returns a list of the recorded calls for each WebAssembly instance in the page. */
export async function recordedCalls(page) {
  const text = await page.evaluate(() =>
    JSON.stringify(window.recordedCalls.map((calls) => calls.map(([length, bytes]) => [length, bytes.toBase64()]))),
  );
  return JSON.parse(text).map((calls) => calls.map(([length, bytes]) => [length, Buffer.from(bytes, "base64")]));
}

/**
 * Replays `calls` on two builds. Returns the first request that the builds answer differently, followed by both
 * answers, as shortened text. Returns `null` if every answer matches.
 */
export function firstDifference(calls, ...builds) {
  const instances = builds.map((build) => new WebAssembly.Instance(new WebAssembly.Module(build)).exports);
  for (const [length, bytes] of calls) {
    const answers = instances.map(({ memory, reserve, call }) => {
      const start = reserve(bytes.length);
      bytes.copy(Buffer.from(memory.buffer, start));
      const answerStart = call(length);
      const answer = Buffer.from(memory.buffer, answerStart);
      // An answer starts with two 32-bit lengths: the length of its JSON, and the length of its raw bytes.
      return answer.subarray(8, 8 + answer.readUInt32LE(0) + answer.readUInt32LE(4));
    });
    if (!answers[0].equals(answers[1]))
      return [bytes.subarray(0, length), ...answers].map((buffer) => `${buffer}`.slice(0, 2000));
  }
  return null;
}

/**
 * Fails if the fresh build answers any of the page's calls differently from the committed build.
 * tests/system/test_web.py puts the fresh build's path in FRESH_WASM, and without that variable nothing is checked.
 */
export async function checkCallsAgainstFreshBuild(page) {
  const fresh = process.env.FRESH_WASM && readFileSync(process.env.FRESH_WASM);
  if (!fresh || fresh.equals(COMMITTED_WASM)) return;
  for (const calls of await recordedCalls(page)) {
    const difference = firstDifference(calls, COMMITTED_WASM, fresh);
    assert.equal(
      difference,
      null,
      `web/client/tickback.wasm is stale; run scripts/build-web.\n${difference?.join("\n")}`,
    );
  }
}
