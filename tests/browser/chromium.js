// Finds Chromium, and serves it a folder.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";

export const CHROMIUM =
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync) ?? assert.fail("there is no chromium on PATH");
export const QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"];

/** A path that is not in the folder gets an empty page. */
export async function serveFolder(root) {
  const kinds = { ".js": "text/javascript", ".wasm": "application/wasm", ".html": "text/html" };
  const server = createServer(({ url }, response) => {
    const path = join(root, url === "/" ? "index.html" : new URL(url, "http://x").pathname);
    response.setHeader("content-type", kinds[extname(path)] ?? "text/plain");
    response.end(existsSync(path) ? readFileSync(path) : "<!doctype html>");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() };
}
