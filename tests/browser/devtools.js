// Drives Chromium directly, through the DevTools protocol on a pipe. Playwright keeps every page visible and
// unthrottled, so client.test.js uses this file to test a tab that is really hidden.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { CHROMIUM, OFFLINE_FLAGS } from "./chromium.js";
import { makeTempFolder, sleep } from "./harness.js";

/**
 * Runs Chromium until the test ends, and opens `url` in a tab. The result has `evaluate` and `innerText`, like a
 * Playwright page. Its `hide` puts another tab in front, and its `show` brings the tab back.
 */
export async function openWithoutPlaywright(context, url) {
  const args = [
    ...OFFLINE_FLAGS,
    "--headless",
    "--no-sandbox",
    "--remote-debugging-pipe",
    `--user-data-dir=${makeTempFolder()}`,
  ];
  const child = spawn(CHROMIUM, args, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  // Commands go to descriptor 3 and replies come from descriptor 4, as JSON that ends with a zero byte. A command's id
  // is its index in this list.
  const replyHandlers = [];
  let unread = "";
  child.stdio[4].on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text))) replyHandlers[message.id]?.(message);
  });
  const send = async (method, params, sessionId) => {
    child.stdio[3].write(`${JSON.stringify({ id: replyHandlers.length, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((done) => replyHandlers.push(done));
    return result ?? assert.fail(`${method}: ${error.message}`);
  };
  context.after(() => send("Browser.close") && exited);

  const { targetId } = await send("Target.createTarget", { url });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const evaluate = async (run, argument) => {
    const call = { expression: `(${run})(${JSON.stringify(argument)})`, awaitPromise: true, returnByValue: true };
    const { result, exceptionDetails } = await send("Runtime.evaluate", call, sessionId);
    return exceptionDetails ? assert.fail(result.description) : result.value;
  };
  await sleep(1000);
  return {
    evaluate,
    innerText: () => evaluate(() => document.body.innerText),
    hide: () => send("Target.createTarget", { url: "about:blank" }),
    show: () => send("Target.activateTarget", { targetId }),
  };
}
