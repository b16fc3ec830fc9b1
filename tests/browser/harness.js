// The shared fixtures of the browser tests. These functions start the real `tickback` binary, whose path is in the
// TICKBACK environment variable, and open pages in a real Chromium. `context` is always the `node:test` context of the
// calling test, and every server and page ends with that test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { CHROMIUM, OFFLINE_FLAGS, serveFolder } from "./chromium.js";
import { checkCallsAgainstFreshBuild, recordCalls } from "./staleness.js";

/** A player's name that would run a script if a page treated the name as HTML. */
export const MARKUP = "<img src=x onerror=alert(1)>";
export const ROOT = join(import.meta.dirname, "../..");
export const TICKBACK = process.env.TICKBACK ?? assert.fail("set TICKBACK to the binary's path");
/** The default timeout of every wait. */
export const PATIENCE_MS = Number(process.env.PATIENCE_S ?? 60) * 1000;
const ADMIN_TOKEN = "a".repeat(32);
const SCREENSHOTS = join(ROOT, "target/screenshots");

const scratch = mkdtempSync(join(tmpdir(), "tickback-browser-"));
/** The promise of a running Chromium for each set of extra flags. The tests of one file share these browsers. */
const browsers = new Map();
after(async () => {
  for (const browser of browsers.values()) await (await browser).close();
  rmSync(scratch, { recursive: true });
});

export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

/** Creates a temporary folder with `files`, which maps names to contents, and returns the folder's path. */
export function makeTempFolder(files = {}) {
  const path = mkdtempSync(join(scratch, "test-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
  return path;
}

/**
 * Runs the binary with `args` until the test ends. The result has the `child` process, its standard error as `log`, the
 * promise `exited`, and `line()`, which resolves to the next line of standard output.
 */
export function startTickback(context, args, cwd = makeTempFolder()) {
  const env = { ...process.env, TICKBACK_ADMIN_TOKEN: ADMIN_TOKEN, XDG_STATE_HOME: cwd };
  const child = spawn(TICKBACK, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const running = { child, log: "", exited: once(child, "exit") };
  child.stderr.on("data", (text) => (running.log += text));
  running.line = async () => (await lines.next()).value ?? assert.fail(`it ended, and said: ${running.log}`);
  context.after(() => child.kill("SIGKILL"));
  return running;
}

/**
 * Starts `tickback play`, with `config` as its config's text if given. Returns the result of `startTickback`, with the
 * page's `url` and the server's `offer`, which says how to join.
 */
export async function play(context, config) {
  const args = ["play", "--listen", "127.0.0.1:0", ...(config ? ["--config", "game.toml"] : [])];
  const server = startTickback(context, args, makeTempFolder(config ? { "game.toml": config } : {}));
  const url = await server.line();
  return { ...server, url, offer: await (await fetch(`${url}api/game`)).json() };
}

/**
 * Starts `tickback serve`, open to pages from `origins`. The text `config` follows the `[web]` table, so it may begin
 * with more keys of that table. Returns the `server` process, `get` and `metric` for the admin API, the addresses and
 * hashes that the server `announced`, and the `joinOptions` that a browser needs.
 */
export async function serve(context, config, origins = ["http://127.0.0.1:*", "http://localhost:*"]) {
  const files = { "server.toml": `[web]\norigins = ${JSON.stringify(origins)}\n${config}` };
  const args = ["serve", "--config", "server.toml", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
  const server = startTickback(context, args, makeTempFolder(files));
  const announced = {};
  while (!announced[config.includes("use_tls_cert") ? "cert-sha256" : "web-cert-sha256"]) {
    const words = (await server.line()).split(" ");
    announced[words[0]] = words.at(-1);
  }
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const get = async (path) => (await fetch(`http://${announced.admin}${path}`, { headers })).text();
  /** Returns the sum of the Prometheus series whose lines begin with `name`. */
  const metric = async (name) =>
    (await get("/metrics"))
      .split("\n")
      .filter((line) => line.startsWith(name))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  const joinOptions = { server: announced.listen, certificateHashes: announced["web-cert-sha256"] };
  return { server, get, metric, announced, joinOptions };
}

/** Serves the folder `root` until the test ends, and returns the URL. A folder with no index gets an empty page. */
export async function serveSite(context, root = join(ROOT, "web/client")) {
  const { url, close } = await serveFolder(root);
  context.after(close);
  return url;
}

/**
 * Opens `url` in Chromium, and returns the Playwright page. `args` are extra flags for Chromium, `before` prepares the
 * page before it loads, and other options go to Playwright. The test fails if the page throws, opens a dialog, breaks
 * its Content Security Policy, misuses WebGL, requests another origin, or shows that the committed WebAssembly is
 * stale.
 */
export async function openPage(context, url, { args = [], before, ...options } = {}) {
  const key = args.join();
  const flags = [...OFFLINE_FLAGS, "--enable-unsafe-swiftshader", ...args];
  if (!browsers.has(key)) browsers.set(key, chromium.launch({ executablePath: CHROMIUM, args: flags }));
  const page = await (await browsers.get(key)).newPage({ viewport: { width: 1120, height: 630 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (line) => /Content Security|GL_INVALID|WebGL: /.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(`a request for ${request.url()}`);
  });
  context.after(async () => {
    await checkCallsAgainstFreshBuild(page).finally(() => page.close());
    assert.deepEqual(faults, []);
  });
  await page.addInitScript(recordCalls);
  await before?.(page);
  await page.goto(url);
  return page;
}

/**
 * Polls `condition(argument)` in the page until the result is truthy, and returns the result. The pages' Content
 * Security Policy forbids Playwright's own `waitForFunction`.
 */
export async function until(page, condition, argument, timeoutMs = PATIENCE_MS) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
    const value = await page.evaluate(condition, argument);
    if (value) return value;
  }
  assert.fail(`this condition never held: ${condition}\nThe page says: ${await page.innerText("body")}`);
}

/** Saves a screenshot in target/screenshots for a person to look at, and returns the PNG's bytes. */
export async function screenshot(page, name) {
  mkdirSync(SCREENSHOTS, { recursive: true });
  return page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
}
