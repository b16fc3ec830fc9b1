// Tests the npm package's client (web/client) in Chromium, against a real `tickback serve`: joins and refusals, tokens,
// certificates, reconnection, hidden tabs and the sync test. Each test imports the client into an empty page.
// tests/system/test_web.py runs this file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, createHmac, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, makeTempFolder, openPage, serve, serveSite, sleep, until } from "./harness.js";
import { startLossyProxy } from "./lossy-proxy.js";
import { openWithoutPlaywright } from "./devtools.js";
import { COMMITTED_WASM, firstDifference, recordedCalls } from "./staleness.js";

const ARENA = "[room.arena]\n";

/**
 * Runs in the page. Joins as `window.arena`, and then strafes in every frame. Returns the player's id, or the error as
 * text if the join fails.
 */
async function joinAndStrafe(options) {
  const { joinArena } = await import("/index.js");
  try {
    window.arena = await joinArena({ room: "arena", certificateHashes: window.currentHashes, ...options });
  } catch (error) {
    return `${error.name} ${error.code}: ${error.message}`;
  }
  const frame = () => {
    window.framesRun = (window.framesRun ?? 0) + 1;
    window.arena.setControls({ walk: [Math.sign(Math.sin(performance.now() / 300)), 0] });
    window.arena.update();
    requestAnimationFrame(frame);
  };
  frame();
  return window.arena.welcome.id;
}

test("the WebAssembly's determinism hashes match the hashes pinned for native code", async (context) => {
  const pinned = readFileSync(join(ROOT, "src/cli/hashes.rs"), "utf8").match(/\b[0-9a-f]{16}\b/g);
  const page = await openPage(context, await serveSite(context));
  assert.deepEqual(await page.evaluate(async () => (await import("/index.js")).determinismHashes()), pinned);
});

test("the staleness check detects a build that answers differently", async (context) => {
  const { joinOptions } = await serve(context, ARENA);
  const page = await openPage(context, await serveSite(context));
  await page.evaluate(joinAndStrafe, joinOptions);
  await until(page, () => window.arena.scene()?.me);
  const [calls] = await recordedCalls(page);
  const changed = Buffer.from(COMMITTED_WASM.toString("latin1").replace("dashCooldown", "dashCoolDown"), "latin1");
  assert.equal(firstDifference(calls, COMMITTED_WASM, Buffer.from(COMMITTED_WASM)), null);
  assert.match(firstDifference(calls, COMMITTED_WASM, changed)[0], /scene/);
});

test("a wrong origin, hash, room or option is refused with its cause", async (context) => {
  const address = await serveSite(context);
  const { joinOptions, metric, server } = await serve(context, ARENA, [address.slice(0, -1)]);
  const page = await openPage(context, address);
  const stranger = await openPage(context, await serveSite(context));
  assert.match(
    await stranger.evaluate(joinAndStrafe, joinOptions),
    /JoinError dropped: .*web\.origins lists http:\/\/127\.0\.0\.1:\d+/,
  );
  assert.match(
    await page.evaluate(joinAndStrafe, { ...joinOptions, certificateHashes: "ab".repeat(32) }),
    /certificateHashes/,
  );
  assert.match(await page.evaluate(joinAndStrafe, { ...joinOptions, room: "nowhere" }), /JoinError no_such_room/);
  assert.match(
    await page.evaluate(joinAndStrafe, { ...joinOptions, certificateHashes: "abc" }),
    /TypeError.*64 hex digits/,
  );
  assert.match(
    await page.evaluate(joinAndStrafe, { ...joinOptions, server: "https://127.0.0.1:1" }),
    /TypeError.*a host and a port/,
  );
  assert.equal(await metric('tickback_closes_total{code="origin"}'), 1);
  assert.equal(await metric("tickback_players"), 0);
  assert.match(server.log, /web\.origins does not list http/);

  assert.equal(await page.evaluate(joinAndStrafe, joinOptions), 0);
  await assert.rejects(
    page.evaluate(() => window.arena.setControls({ jumps: true })),
    /unknown field `jumps`/,
  );
  for (const [call, message] of [
    [() => window.arena.setControls({ yaw: 1 / 0 }), /`yaw` needs finite numbers, not Infinity/],
    [() => window.arena.setControls({ walk: [0, NaN] }), /`walk` needs finite numbers, not NaN/],
    [() => window.arena.cast([0, 0, 0], [NaN, 0, 0]), /`cast` needs finite numbers, not NaN/],
  ])
    await assert.rejects(page.evaluate(call), message);
  await page.evaluate(() => window.arena.leave());
  for (let tries = 0; (await metric('tickback_closes_total{code="left"}')) !== 1; await sleep(100))
    assert.ok(tries++ < 100);
});

test("the datagram queues are bounded in a browser that has only the old names, or only the new", async (context) => {
  const { joinOptions } = await serve(context, ARENA);
  const address = await serveSite(context);
  const names = ["HighWaterMark", "MaxBufferedDatagrams"];
  for (const [known, unknown] of [names, names.toReversed()]) {
    const page = await openPage(context, address);
    await page.evaluate((name) => {
      for (const way of ["incoming", "outgoing"]) delete WebTransportDatagramDuplexStream.prototype[way + name];
      window.WebTransport = class extends WebTransport {
        constructor(...args) {
          super(...args);
          window.session = this;
        }
      };
    }, unknown);
    await page.evaluate(joinAndStrafe, joinOptions);
    const bounds = (name) => ["incoming", "outgoing"].map((way) => window.session.datagrams[way + name]);
    assert.deepEqual(await page.evaluate(bounds, known), [128, 3], known);
  }
});

test("a page that the Back button restores reconnects to its slot", async (context) => {
  const { joinOptions, metric } = await serve(context, ARENA);
  const page = await openPage(context, await serveSite(context));
  const id = await page.evaluate(joinAndStrafe, joinOptions);
  const dispatchTransition = (type) => dispatchEvent(new PageTransitionEvent(type, { persisted: true }));
  await page.evaluate(dispatchTransition, "pagehide");
  for (let tries = 0; (await metric('tickback_closes_total{code="dropped"}')) !== 1; await sleep(100))
    assert.ok(tries++ < 50);
  await page.evaluate(dispatchTransition, "pageshow");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  await until(page, () => window.arena.status === "joined" && window.arena.scene()?.me.velocity[0]);
  assert.deepEqual([await page.evaluate(() => window.arena.welcome.id), await metric("tickback_players")], [id, 1]);
});

test("a token lets a browser in once, a reload needs no other, and a shutdown gives its code", async (context) => {
  const key = "k".repeat(32);
  const { joinOptions, server } = await serve(
    context,
    `[tokens]\nkey_files = ["${makeTempFolder({ key })}/key"]\n${ARENA}`,
  );
  const claims = {
    sub: "account",
    aud: "tickback",
    room: "arena/a",
    jti: "1",
    exp: Math.floor(Date.now() / 1000) + 120,
  };
  const signed = [{ alg: "HS256" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  const options = {
    ...joinOptions,
    room: "arena/a",
    token: `${signed}.${createHmac("sha256", key).update(signed).digest("base64url")}`,
  };
  const address = await serveSite(context);
  const page = await openPage(context, address);
  const secondUser = await openPage(context, address);
  assert.match(await page.evaluate(joinAndStrafe, joinOptions), /token_missing/);
  assert.equal(await page.evaluate(joinAndStrafe, options), 0);
  assert.match(await secondUser.evaluate(joinAndStrafe, options), /token_used/);
  await page.reload();
  assert.equal(await page.evaluate(joinAndStrafe, options), 0);
  server.child.kill("SIGTERM");
  assert.equal((await page.evaluate(() => window.arena.closed)).code, "shutdown");
});

test("renewals drop nobody, and after a dropped link a client returns with the new hashes", async (context) => {
  const { joinOptions, get, metric } = await serve(context, `renew_s = 2\n[limits]\nidle_s = 2\n${ARENA}`);
  const proxy = await startLossyProxy(context, joinOptions.server);
  const page = await openPage(context, await serveSite(context));
  const hashes = async () => JSON.parse(await get("/certificate")).web_sha256;
  await page.exposeFunction("currentHashes", hashes);
  const firstHashes = await hashes();
  const id = await page.evaluate(joinAndStrafe, { server: proxy.server });
  for (let tries = 0; (await hashes()).some((hash) => firstHashes.includes(hash)); await sleep(200))
    assert.ok(tries++ < 100);
  assert.deepEqual(
    [await page.evaluate(() => window.arena.status), await metric("tickback_closes_total")],
    ["joined", 0],
  );

  proxy.loss = 1;
  await until(page, () => window.arena.status === "reconnecting");
  proxy.loss = 0;
  await until(page, () => window.arena.status === "joined" && window.arena.scene()?.me.velocity[0]);
  assert.deepEqual([await page.evaluate(() => window.arena.welcome.id), await metric("tickback_players")], [id, 1]);
  assert.match(
    await page.evaluate(joinAndStrafe, { ...joinOptions, certificateHashes: firstHashes }),
    /certificateHashes/,
  );
});

test("browsers can be given the operator's own certificate", async (context) => {
  const cwd = makeTempFolder();
  const opensslArgs =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 10 -subj /CN=localhost -keyout key -out cert";
  execFileSync("openssl", opensslArgs.split(" "), { cwd, stdio: "ignore" });
  const hash = createHash("sha256")
    .update(new X509Certificate(readFileSync(join(cwd, "cert"))).raw)
    .digest("hex");
  const { joinOptions } = await serve(
    context,
    `use_tls_cert = true\n[tls]\ncert = "${cwd}/cert"\nkey = "${cwd}/key"\n${ARENA}`,
  );
  const page = await openPage(context, await serveSite(context));
  assert.equal(await page.evaluate(joinAndStrafe, { server: joinOptions.server, certificateHashes: hash }), 0);
});

test("a hidden tab gets no frames, lets go of its keys and keeps its slot", async (context) => {
  const { joinOptions, metric } = await serve(context, `[limits]\nidle_s = 2\n${ARENA}grace_s = 1`);
  const page = await openWithoutPlaywright(context, await serveSite(context));
  await until(page, () => location.protocol === "http:");
  await page.evaluate(joinAndStrafe, joinOptions);
  await until(page, () => window.arena.scene()?.me.velocity[0]);

  await page.hide();
  await until(page, () => document.hidden);
  await sleep(1000);
  const readState = () =>
    page.evaluate(() => [window.framesRun, window.arena.status, window.arena.scene().me.position]);
  const stateWhenHidden = await readState();
  const tick = await page.evaluate(() => window.arena.scene().tick);
  await sleep(8000);
  assert.deepEqual(await readState(), stateWhenHidden);
  assert.ok((await page.evaluate(() => window.arena.scene().tick)) > tick + 400, "it fell behind");
  await page.show();
  await until(page, () => window.arena.scene().me.velocity[0]);
  assert.deepEqual([await metric("tickback_players"), await metric("tickback_closes_total")], [1, 0]);
});

test("the sync test finds state that a game does not save", async (context) => {
  const page = await openPage(context, await serveSite(context));
  const found = await page.evaluate(async () => {
    const { syncTest } = await import("/index.js");
    // The state is a frame count and a sum. From frame `forgetsAt`, the sum depends on a counter that is not saved.
    const game = (forgetsAt) => {
      let state = new Int32Array(2);
      let unsaved = 0;
      return {
        start: () => state.fill(0),
        advance: ([input]) => {
          state[0]++;
          state[1] += input;
          if (state[0] >= forgetsAt) state[1] += ++unsaved;
        },
        save: () => state,
        load: (bytes) => (state = new Int32Array(bytes.buffer)),
      };
    };
    return Promise.all(
      [Infinity, 50].map(async (at) => (await syncTest(game(at), { input: (frame) => frame % 3 }))?.frame),
    );
  });
  assert.deepEqual(found, [undefined, 50]);
});
