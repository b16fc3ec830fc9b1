// A Chromium that Playwright has not touched, since that keeps every page visible and unthrottled.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { CHROMIUM, QUIET } from "./chromium.js";
import { folder, sleep } from "./harness.js";

/** Opens a tab, which has `evaluate` and `innerText` as a Playwright page does. */
export async function openPlainly(context, url) {
  const args = [...QUIET, "--headless", "--no-sandbox", "--remote-debugging-pipe", `--user-data-dir=${folder()}`];
  const child = spawn(CHROMIUM, args, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const [waiting, exited] = [[], once(child, "exit")];
  let unread = "";
  child.stdio[4].on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const message of messages.map((it) => JSON.parse(it))) waiting[message.id]?.(message);
  });
  const send = async (method, params, sessionId) => {
    child.stdio[3].write(`${JSON.stringify({ id: waiting.length, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((done) => waiting.push(done));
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
