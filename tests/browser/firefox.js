// Drives the Firefox on PATH for firefox.test.js, through Firefox's Marionette remote-control protocol. The tests
// cannot use Playwright here, because Playwright drives only its own build of Firefox.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { PATIENCE_MS, makeTempFolder, sleep } from "./harness.js";

/**
 * Firefox picks a free port for Marionette, and resolves every host name to loopback, so as to contact no other host.
 */
const PREFERENCES = { "marionette.port": 0, "network.proxy.type": 0, "network.dns.forceResolve": "127.0.0.1" };

/**
 * Runs Firefox until the test ends, and opens `url` in a tab. Returns a few of a Playwright page's methods for the tab.
 */
export async function openInFirefox(context, url) {
  const send = await startFirefox(context);
  await send("WebDriver:NewSession");
  // Firefox would quit if its only tab closed, so the page gets a second tab.
  const { handle } = await send("WebDriver:NewWindow", { type: "tab", focus: true });
  await send("WebDriver:SwitchToWindow", { handle });
  await send("WebDriver:Navigate", { url });
  const evaluate = async (run, argument) => {
    const args = [`(${run})(${JSON.stringify(argument)})`];
    return (await send("WebDriver:ExecuteScript", { script: "return window.eval(arguments[0])", args })).value;
  };
  return {
    evaluate,
    innerText: () => evaluate(() => document.body.innerText),
    goto: (url) => send("WebDriver:Navigate", { url }),
    goBack: () => send("WebDriver:Back"),
    reload: () => send("WebDriver:Refresh"),
    close: () => send("WebDriver:CloseWindow"),
  };
}

/** Starts Firefox with a fresh profile, and returns a function that sends one command and resolves to the result. */
async function startFirefox(context) {
  const lines = Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  const profile = makeTempFolder({ "user.js": lines.join("") });
  const args = ["--headless", "--marionette", "--no-remote", "--profile", profile];
  const child = spawn("firefox", args, { stdio: "ignore", env: { ...process.env, HOME: profile } });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const socket = connect(await marionettePort(profile, child), "127.0.0.1");
  const send = commandSender(socket);
  context.after(async () => {
    const timer = setTimeout(() => child.kill("SIGKILL"), 10_000);
    send("Marionette:Quit").catch(() => {});
    await exited;
    clearTimeout(timer);
  });
  return send;
}

/** Waits for Firefox to write Marionette's port into the profile, and returns the port. Kills Firefox on a timeout. */
async function marionettePort(profile, child) {
  const file = join(profile, "MarionetteActivePort");
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const port = existsSync(file) && Number(readFileSync(file, "utf8"));
    if (port) return port;
  }
  child.kill("SIGKILL");
  assert.fail("Firefox did not start Marionette");
}

/**
 * Returns a function that sends a Marionette command over `socket` and resolves to the result. Each message is its
 * length in bytes, a colon, and JSON. A command is `[0, id, name, parameters]`, and a reply is
 * `[1, id, error, result]`.
 */
function commandSender(socket) {
  // A command's id is its index in this list.
  const replyHandlers = [];
  let unread = Buffer.alloc(0);
  socket.on("error", (error) => replyHandlers.forEach((answer) => answer({ error })));
  socket.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let colon; (colon = unread.indexOf(":")) > 0;) {
      const end = colon + 1 + Number(unread.subarray(0, colon));
      if (unread.length < end) return;
      const message = JSON.parse(unread.subarray(colon + 1, end));
      unread = unread.subarray(end);
      // The first message is a greeting, which is not an array.
      if (Array.isArray(message)) replyHandlers[message[1]]({ error: message[2], result: message[3] });
    }
  });
  return async (command, parameters = {}) => {
    const text = JSON.stringify([0, replyHandlers.length, command, parameters]);
    socket.write(`${Buffer.byteLength(text)}:${text}`);
    const { error, result } = await new Promise((answer) => replyHandlers.push(answer));
    return error ? assert.fail(`${command}: ${error.message}`) : result;
  };
}
