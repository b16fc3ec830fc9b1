// Tests the npm package by following the guide in docs/web.md. This file packs the package, installs it in a new Vite
// project, and plays the guide's own code blocks against a real server. tests/system/test_web.py runs this file.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { ROOT, makeTempFolder, openPage, serve, serveSite, until } from "./harness.js";

const MAX_PACKAGE_BYTES = 400_000;
const guide = readFileSync(join(ROOT, "docs/web.md"), "utf8");
/** Returns the body of the guide's code block whose first line is a comment that starts with `name`. */
const guideBlock = (name) => guide.match(new RegExp(`\`\`\`\\w+\\n(?:\\/\\/|#|<!--) ${name}.*\\n([^]*?)\`\`\``))[1];
const run = (cwd, command) =>
  execFileSync("sh", ["-c", command], { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

/** Runs in the page. Each of the guide's programs sets its key handler just after it joins. */
const hasJoined = () => !!window.onkeydown;

const project = makeTempFolder({
  "package.json": '{"private": true, "type": "module"}',
  "index.html": guideBlock("index.html"),
});
const packed = join(
  project,
  run(join(ROOT, "crates/tickback-web"), `npm pack --silent --pack-destination ${project}`).trim().split("\n").at(-1),
);
run(project, `npm install --no-audit --no-fund --silent vite@6.4.1 typescript@5.9.3 ${packed}`);

/**
 * Starts the guide's server, and writes and type-checks `program` as main.ts. Returns the server's `metric` function.
 */
async function setUpProgram(context, program) {
  const origins = JSON.parse(guideBlock("server.toml").match(/origins = (.*)/)[1]);
  const { joinOptions, metric } = await serve(context, guideBlock("server.toml").split(/origins = .*/)[1], origins);
  const source = guideBlock(program)
    .replace("127.0.0.1:7777", joinOptions.server)
    .replace("HASHES", joinOptions.certificateHashes);
  writeFileSync(join(project, "main.ts"), source);
  run(
    project,
    "npx tsc main.ts --noEmit --strict --noUncheckedIndexedAccess --target es2022 --module es2022 " +
      "--moduleResolution bundler --types vite/client >&2",
  );
  return metric;
}

test("the package is small", (context) => {
  context.diagnostic(`${statSync(packed).size} bytes gzipped`);
  assert.ok(statSync(packed).size < MAX_PACKAGE_BYTES);
});

test("the guide's shooter plays from Vite's own server", async (context) => {
  const metric = await setUpProgram(context, "main.ts, a shooter");
  writeFileSync(join(project, "vite.config.js"), guideBlock("vite.config.js"));
  const args = ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"];
  const vite = spawn("node", args, { cwd: project, env: { ...process.env, NO_COLOR: "1" } });
  context.after(() => vite.kill());
  const url = await new Promise((done) =>
    createInterface(vite.stdout).on("line", (line) => /http:/.test(line) && done(line.match(/http:\S+/)[0])),
  );
  const page = await openPage(context, url.replace("127.0.0.1", "localhost"));
  await until(page, hasJoined);
  await page.mouse.move(300, 100);
  await page.mouse.down();
  await until(page, () => /^(hit|miss|blocked)$/.test(document.title));
  assert.ok((await metric("tickback_verdicts_total")) > 0);
});

test("the guide's race is built, and played by two pages to the same end", async (context) => {
  const metric = await setUpProgram(context, "main.ts, a race");
  writeFileSync(join(project, "vite.config.js"), guideBlock("vite.config.js"));
  run(project, "npx vite build --logLevel error");
  const url = (await serveSite(context, join(project, "dist"))).replace("127.0.0.1", "localhost");
  const pages = [await openPage(context, url), await openPage(context, url)];
  await until(pages[1], hasJoined);
  await pages[1].keyboard.down("Space");
  for (const page of pages) await until(page, () => document.title.startsWith("Seat"));
  assert.equal(await pages[0].title(), await pages[1].title());
  assert.equal(await metric('tickback_matches_total{reason="limit"}'), 1);
  assert.equal(await metric('tickback_mode_events_total{name="desyncs"}'), 0);
});
