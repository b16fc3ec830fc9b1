// Finds the Chromium on PATH, and serves static files for the browser to load. The test harness and crowd.js share this
// file, which does not depend on Node's test runner.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";

/** The path of the Chromium executable. */
export const CHROMIUM =
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync) ?? assert.fail("there is no chromium on PATH");
/** Flags that stop Chromium from contacting any server of its own accord. */
export const OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"];

/**
 * Serves the folder `root` over HTTP on a free loopback port, and returns its `url` and a `close` function. A path that
 * is not in the folder gets an empty page.
 */
export async function serveFolder(root) {
  const contentTypes = { ".js": "text/javascript", ".wasm": "application/wasm", ".html": "text/html" };
  const server = createServer(({ url }, response) => {
    const path = join(root, url === "/" ? "index.html" : new URL(url, "http://x").pathname);
    response.setHeader("content-type", contentTypes[extname(path)] ?? "text/plain");
    response.end(existsSync(path) ? readFileSync(path) : "<!doctype html>");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() };
}
