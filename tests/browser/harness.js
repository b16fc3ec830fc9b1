// Starts the real binary and a real Chromium, and ends them with each test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { CHROMIUM, QUIET, serveFolder } from "./chromium.js";
import { checkCallsAgainstFreshBuild, recordCalls } from "./staleness.js";

export const MARKUP = "<img src=x onerror=alert(1)>";
export const ROOT = join(import.meta.dirname, "../..");
export const TICKBACK = process.env.TICKBACK ?? assert.fail("set TICKBACK to the binary's path");
export const PATIENCE_MS = Number(process.env.PATIENCE_S ?? 60) * 1000;
const ADMIN_TOKEN = "a".repeat(32);
const SCREENSHOTS = join(ROOT, "target/screenshots");

const scratch = mkdtempSync(join(tmpdir(), "tickback-browser-"));
const browsers = new Map();
after(async () => {
  for (const browser of browsers.values()) await (await browser).close();
  rmSync(scratch, { recursive: true });
});

export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

/** A new folder that has these files. */
export function folder(files = {}) {
  const path = mkdtempSync(join(scratch, "test-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
  return path;
}

/** Runs the binary until the test ends. `line()` gives the next that it prints. */
export function start(context, args, cwd = folder()) {
  const env = { ...process.env, TICKBACK_ADMIN_TOKEN: ADMIN_TOKEN, XDG_STATE_HOME: cwd };
  const child = spawn(TICKBACK, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const running = { child, log: "", exited: once(child, "exit") };
  child.stderr.on("data", (text) => (running.log += text));
  running.line = async () => (await lines.next()).value ?? assert.fail(`it ended, and said: ${running.log}`);
  context.after(() => child.kill("SIGKILL"));
  return running;
}

/** `tickback play`, with a config's text if one is given. */
export async function play(context, config) {
  const args = ["play", "--listen", "127.0.0.1:0", ...(config ? ["--config", "game.toml"] : [])];
  const server = start(context, args, folder(config ? { "game.toml": config } : {}));
  const url = await server.line();
  return { ...server, url, offer: await (await fetch(`${url}api/game`)).json() };
}

/** `tickback serve`, for pages of loopback. `config` may begin with more keys of `[web]`. */
export async function serve(context, config, origins = ["http://127.0.0.1:*", "http://localhost:*"]) {
  const files = { "server.toml": `[web]\norigins = ${JSON.stringify(origins)}\n${config}` };
  const args = ["serve", "--config", "server.toml", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
  const server = start(context, args, folder(files));
  const said = {};
  while (!said[config.includes("use_tls_cert") ? "cert-sha256" : "web-cert-sha256"]) {
    const words = (await server.line()).split(" ");
    said[words[0]] = words.at(-1);
  }
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const get = async (path) => (await fetch(`http://${said.admin}${path}`, { headers })).text();
  /** The sum of the series that begin so. */
  const metric = async (name) =>
    (await get("/metrics"))
      .split("\n")
      .filter((line) => line.startsWith(name))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  return { server, get, metric, said, join: { server: said.listen, certificateHashes: said["web-cert-sha256"] } };
}

/** Serves a folder, with an empty page at `/` if it has none, and gives the address. */
export async function site(context, root = join(ROOT, "web/client")) {
  const { url, close } = await serveFolder(root);
  context.after(close);
  return url;
}

/** Opens a page. The test fails if it throws, opens a dialog, breaks its policy or asks another server. */
export async function open(context, url, { args = [], before, ...options } = {}) {
  const key = args.join();
  const all = [...QUIET, "--enable-unsafe-swiftshader", ...args];
  if (!browsers.has(key)) browsers.set(key, chromium.launch({ executablePath: CHROMIUM, args: all }));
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

/** Waits for a function of the page to be true. The page's policy forbids the way that Playwright does so. */
export async function until(page, isSo, argument, patience = PATIENCE_MS) {
  for (const deadline = Date.now() + patience; Date.now() < deadline; await sleep(50)) {
    const value = await page.evaluate(isSo, argument);
    if (value) return value;
  }
  assert.fail(`never so: ${isSo}\nThe page says: ${await page.innerText("body")}`);
}

/** Keeps a picture in target/screenshots, for a person to look at. */
export async function screenshot(page, name) {
  mkdirSync(SCREENSHOTS, { recursive: true });
  return page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
}
