// End-to-end tests of the page that `tickback play` serves, with real key presses and mouse events in Chromium. The
// tests read the page's state through `window.tickback`, which is the `Page` of web/play/main.js.
// tests/system/test_web.py runs this file.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { MARKUP, ROOT, makeTempFolder, openPage, play, screenshot, sleep, startTickback, until } from "./harness.js";

/** With no GPU, a frame at full resolution would add more delay than the simulated link does. */
const LOW_RESOLUTION = "?scale=0.1";
const SMALL_WINDOW = { viewport: { width: 640, height: 480 } };
const EMPTY_ROOM = "[room.arena]\nfill_with_bots = 0\nchat = true\n";
/** The round trip that the test of lag compensation simulates. */
const LATENCY_MS = 150;
/** The default of `rewind_allowance_ms`: how much older than the round trip a shot's view may be. */
const DEFAULT_REWIND_ALLOWANCE_MS = 200;

const localPlayer = (page) => page.evaluate(() => window.tickback.game.scene.me);
const untilSpawned = (page) => until(page, () => window.tickback?.game?.scene?.me?.health);

/** Waits for the player to spawn, clicks Play, and waits for the menu to close. */
async function startPlaying(page) {
  await untilSpawned(page);
  await page.click("#play");
  await until(page, () => document.body.classList.contains("playing"));
}

/**
 * Runs in the page. Sweeps the crosshair across the nearest visible enemy in every frame, so that some shots hit and
 * some narrowly miss. Firing and movement are left to real input events.
 */
function aimInEveryFrame() {
  const { controls } = window.tickback;
  const aim = () => {
    requestAnimationFrame(aim);
    const { scene, client } = window.tickback.game ?? {};
    if (!scene?.me) return;
    const team = client.players().find(({ id }) => id === client.welcome.id)?.team ?? null;
    const targets = scene.players
      .filter((body) => team === null || body.team !== team)
      .map((body) => ({ body, to: body.hitboxes[0].b.map((value, axis) => value - scene.me.eye[axis]) }))
      .filter(({ body }) => client.cast(scene.me.eye, body.hitboxes[0].b)?.id === body.id)
      .sort((a, b) => Math.hypot(...a.to) - Math.hypot(...b.to));
    if (!targets.length) return;
    const [x, y, z] = targets[0].to;
    // Players pass through each other, so the distance can be 0.
    controls.yaw = Math.atan2(-x, -z) + Math.atan2(Math.sin(performance.now() / 90) * 0.45, Math.hypot(x, z));
    controls.pitch = Math.atan2(y, Math.hypot(x, z));
  };
  aim();
}

test("in an empty folder, real keys and a real mouse play capture the flag among bots", async (context) => {
  const page = await openPage(context, (await play(context)).url + LOW_RESOLUTION);
  await untilSpawned(page);
  await page.click("#classes button:has-text('Heavy')");
  await until(page, () => window.tickback.game.scene.me.class === 1);
  assert.ok((await screenshot(page, "menu")).length > 30_000, "the picture is blank");
  await startPlaying(page);

  const yaw = await page.evaluate(() => window.tickback.controls.yaw);
  await page.mouse.move(700, 300);
  await page.mouse.move(760, 300);
  await until(page, (before) => window.tickback.controls.yaw < before - 0.1, yaw);
  const { position } = await localPlayer(page);
  await page.keyboard.press("Space");
  await until(page, (floor) => window.tickback.game.scene.me.position[1] > floor + 0.2, position[1]);
  await page.keyboard.down("KeyW");
  await until(
    page,
    ([startX, , startZ]) => {
      const [x, , z] = window.tickback.game.scene.me.position;
      return Math.hypot(x - startX, z - startZ) > 1;
    },
    position,
  );
  await page.keyboard.up("KeyW");

  await page.keyboard.press("Digit1");
  await until(page, () => document.querySelector("#weapons .current")?.textContent.includes("Rifle"));
  await page.mouse.down();
  await until(page, () => window.tickback.panel.tallies.rewind.pellets >= 3);
  await page.mouse.up();
  assert.ok((await localPlayer(page)).rounds <= 27);

  await page.keyboard.down("Tab");
  await until(page, () => document.querySelectorAll("#scoreboard:not([hidden]) tr").length === 11);
  await until(page, () => document.querySelector("#feed li"));
  await screenshot(page, "scoreboard");
});

/**
 * Runs in the page. Logs each verdict of the current client in `window.verdictLog`, beside the player that the same
 * pellet hit on screen, and the round trip that the client had measured. The log does not rely on the
 * page's own tally.
 */
function logVerdicts() {
  const { client } = window.tickback.game;
  const fire = client.fire.bind(client);
  const events = client.events.bind(client);
  const hitsByShot = new Map();
  window.verdictLog = [];
  client.fire = () => {
    const shot = fire();
    if (typeof shot === "object") hitsByShot.set(shot.id, shot.hits);
    return shot;
  };
  client.events = () => {
    const arrived = events();
    for (const { shot, pellet, outcome, player, clamp, rewindMs } of arrived.filter(({ type }) => type === "verdict")) {
      const hit = hitsByShot.get(shot).find((hit) => hit.pellet === pellet && hit.target === "player");
      const serverVictim = outcome === "hit" ? player : null;
      const { roundTripMs } = client.link();
      window.verdictLog.push({ outcome, clamp, rewindMs, roundTripMs, screenVictim: hit?.id ?? null, serverVictim });
    }
    return arrived;
  };
}

/**
 * Holds the trigger while strafing and jumping, until the server has judged 200 shots. `room` is the key of the panel's
 * tally. Returns the log of verdicts, and the fraction of the shots on which the server agreed with the screen.
 */
async function shootWhileMoving(context, page, room) {
  await page.evaluate(logVerdicts);
  await until(
    page,
    () => window.tickback.game?.scene?.players.length && window.tickback.game.client.link().roundTripMs > 140,
  );
  // The client's clock needs a moment to settle on the slower link.
  await sleep(3000);
  const judgedPellets = () => page.evaluate((room) => window.tickback.panel.tallies[room].pellets, room);
  await page.mouse.down();
  for (let step = 0; (await judgedPellets()) < 200; step++) {
    if (step === 200) assert.fail(`200 shots were never judged. The page says: ${await page.innerText("body")}`);
    const key = step % 2 ? "KeyA" : "KeyD";
    await page.keyboard.down(key);
    if (step % 3 === 0) await page.keyboard.press("Space");
    await sleep(600);
    await page.keyboard.up(key);
  }
  await page.mouse.up();
  await sleep(1000);

  const { tally, link, verdicts } = await page.evaluate((room) => {
    const { panel, game } = window.tickback;
    return { tally: panel.tallies[room], link: game.client.link(), verdicts: window.verdictLog };
  }, room);
  const clamps = {};
  for (const { clamp } of verdicts) clamps[clamp ?? "none"] = (clamps[clamp ?? "none"] ?? 0) + 1;
  context.diagnostic(`${room}: ${JSON.stringify({ ...tally, ...link, clamps })}`);
  await screenshot(page, room);

  const isMixOfHitsAndMisses = tally.hitsSeen > 100 && tally.hitsSeen < tally.pellets;
  assert.ok(isMixOfHitsAndMisses && link.downlinkLoss > 0.01, "the trial was too easy");
  const counted = verdicts.filter(({ outcome }) => outcome !== "void");
  const disagreements = counted.filter(({ screenVictim, serverVictim }) => screenVictim !== serverVictim);
  const unclampedDisagreements = disagreements.filter(({ clamp }) => clamp === null);
  assert.deepEqual(unclampedDisagreements, [], "a shot that was judged by its own view disagreed");
  assert.equal(tally.pellets, counted.length);
  assert.equal(tally.agreed, counted.length - disagreements.length);
  return { verdicts, agreement: tally.agreed / verdicts.length };
}

/**
 * Fails if the client itself delays the shots, by drawing too far in the past or by holding datagrams back. Such a
 * fault delays every shot, while a busy machine delays only some, so the check uses the 10th percentile of all the
 * shots.
 */
function assertViewsAreFresh(context, verdicts) {
  const tenthPercentile = (values) => Math.round(values.sort((a, b) => a - b)[Math.floor(values.length / 10)]);
  const viewDelayMs = tenthPercentile(verdicts.map(({ rewindMs, roundTripMs }) => rewindMs - roundTripMs));
  const datagramDelayMs = tenthPercentile(verdicts.map(({ roundTripMs }) => roundTripMs - LATENCY_MS));
  context.diagnostic(
    `views add ${viewDelayMs} ms to the round trip, and datagrams add ${datagramDelayMs} ms to the link`,
  );
  assert.ok(viewDelayMs <= DEFAULT_REWIND_ALLOWANCE_MS, "the client draws too far in the past");
  assert.ok(datagramDelayMs <= DEFAULT_REWIND_ALLOWANCE_MS, "the client holds its datagrams back");
}

test("at 150 ms and 5% loss, among native bots, a moving player's shots agree, and with no rewind they do not", async (context) => {
  // On a busy machine with no GPU, frames are so slow that the default limits on lag compensation clamp many shots.
  // The widest limits keep the machine's speed out of the agreement. `assertViewsAreFresh` checks the shots' age.
  const widestRewind = "max_rewind_ms = 1050\nrewind_allowance_ms = 1000\nrewind_stray_ms = 1000";
  const spawns = "spawns = [[0, 0, 9], [-4, 0, 0], [0, 0, 0], [4, 0, 0]]";
  const config = `${EMPTY_ROOM}health = 1000000\n${widestRewind}\n${spawns}\n[[room.arena.weapon]]\ncooldown_ms = 100`;
  const { url, offer } = await play(context, config);
  const bots = (room) => `[[bot]]\nname = '${room}'\nroom = '${room}'\ncount = 3\nmove = 'strafe'\n`;
  const cwd = makeTempFolder({ "bots.toml": `duration_s = 600\n${bots("arena")}${bots("no-rewind")}` });
  startTickback(context, ["bots", "bots.toml", "--server", offer.server, "--cert-sha256", offer.fingerprint], cwd);
  const page = await openPage(context, url + LOW_RESOLUTION, SMALL_WINDOW);
  await page.fill("#latency", String(LATENCY_MS));
  await page.fill("#loss", "5");
  await startPlaying(page);
  await page.evaluate(aimInEveryFrame);

  const { verdicts, agreement } = await shootWhileMoving(context, page, "rewind");
  assertViewsAreFresh(context, verdicts);
  assert.ok(agreement >= 0.99, `only ${agreement} of the shots agreed`);
  assert.match(
    await page.innerText("#ruling"),
    verdicts.at(-1).clamp ? /With rewind cut/ : /went back \d+ ms, to just what you saw/,
  );

  await page.keyboard.press("KeyX");
  await until(page, () => window.tickback.game?.client.welcome.room.startsWith("no-rewind"));
  assert.ok((await shootWhileMoving(context, page, "noRewind")).agreement < 0.7);
  assert.match(await page.innerText("#ruling"), /With no rewind, the target was [\d.]+ [cm]?m from there/);
});

test("a death is followed by the killcam, and a hit by its marker", async (context) => {
  const room =
    "fill_with_bots = 2\nkillcam_ms = 2000\nrespawn_ms = 6000\nbot_reaction_ms = 1000\nspawns = [[0, 0, 4], [0, 0, -4]]";
  const page = await openPage(context, (await play(context, `[room.arena]\n${room}`)).url + LOW_RESOLUTION);
  await startPlaying(page);
  await until(page, () => document.querySelector("#hint").textContent.startsWith("Killcam: what Bot"));
  assert.match(await page.innerText("#feed"), /Bot \d+ .* You/);
  await screenshot(page, "killcam");
  await page.evaluate(aimInEveryFrame);
  await page.mouse.down();
  await until(page, () => document.querySelector("#hit-marker").getAnimations().length);
});

test("the menu links to the match, which the inspector shows through the player's eyes", async (context) => {
  const { url } = await play(context, "[room.arena]\nfill_with_bots = 3");
  const page = await openPage(context, url + LOW_RESOLUTION);
  await untilSpawned(page);
  const link = await page.getAttribute("#inspect", "href");
  await sleep(3000);
  const inspector = await openPage(context, new URL(link, url).href);
  await inspector.locator("#eyes-title", { hasText: "What You saw" }).waitFor();
  assert.match(await inspector.innerText("#flaws"), /still being played/);
});

test("the duel is played with the keys, and shows its rollbacks", async (context) => {
  const page = await openPage(context, (await play(context, EMPTY_ROOM)).url + LOW_RESOLUTION);
  await page.fill("#latency", "150");
  await page.click("#choose-duel");
  await until(page, () => window.tickback.game?.fight);
  await page.click("#play");
  await page.keyboard.down("KeyW");
  await until(page, () => {
    const { predicted, seat } = window.tickback.game.fight;
    return predicted.fighters[seat].hurtbox.bottom > 0;
  });
  await until(page, () => {
    const { rollbacks, maxRollback } = window.tickback.game.fight.stats;
    return rollbacks > 15 && maxRollback >= 5;
  });
  await screenshot(page, "duel");
  assert.equal(await page.evaluate(() => window.tickback.game.fight.stats.desyncs), 0);
});

test("a reload keeps the slot and the link, and names and chat stay text", async (context) => {
  const { url } = await play(context, EMPTY_ROOM);
  const page = await openPage(context, url + LOW_RESOLUTION, SMALL_WINDOW);
  const other = await openPage(context, url + LOW_RESOLUTION, SMALL_WINDOW);
  await untilSpawned(other);
  await other.fill("#name", MARKUP);
  await other.press("#name", "Enter");
  await until(page, (name) => window.tickback?.game?.client.players().some((player) => player.name === name), MARKUP);
  await startPlaying(other);
  await other.keyboard.press("Enter");
  await other.keyboard.type(`${MARKUP} wasd`);
  await other.keyboard.press("Enter");
  await until(page, (text) => document.querySelector("#lines").textContent === `${text}: ${text} wasd`, MARKUP);

  await page.fill("#latency", "200");
  await startPlaying(page);
  await page.keyboard.down("Tab");
  await until(page, (name) => document.querySelector("#scoreboard").textContent.includes(name), MARKUP);
  assert.equal(await page.locator("#hud img").count(), 0);
  const slot = () => page.evaluate(() => [window.tickback.game.client.welcome, window.tickback.game.client.players()]);
  const before = await slot();
  await page.reload();
  await until(page, () => window.tickback?.game?.client.link().roundTripMs > 190);
  assert.deepEqual(await slot(), before);
});

test("the page reports a server that has stopped or been killed", async (context) => {
  const exitCodes = ["SIGINT", "SIGKILL"].map(async (signal) => {
    const server = await play(context, `${EMPTY_ROOM}grace_s = 2`);
    const page = await openPage(context, server.url + LOW_RESOLUTION, SMALL_WINDOW);
    await untilSpawned(page);
    server.child.kill(signal);
    await until(page, () => document.querySelector("#trouble-title").textContent === "The server has gone");
    assert.ok(await page.isVisible("#again"));
    return (await server.exited)[0];
  });
  assert.deepEqual(await Promise.all(exitCodes), [0, null]);
});

test("the page reports a browser that lacks WebTransport or WebGL", async (context) => {
  const { url } = await play(context, EMPTY_ROOM);
  const noWebTransport = await openPage(context, url, {
    before: (page) => page.addInitScript(() => delete window.WebTransport),
  });
  await until(
    noWebTransport,
    () => document.querySelector("#trouble-title").textContent === "This browser has no WebTransport",
  );
  const noWebGl = await openPage(context, url, { args: ["--disable-webgl2"] });
  await until(noWebGl, () => document.querySelector("#trouble-title").textContent === "This browser has no WebGL");
  await screenshot(noWebGl, "no-webgl");
  await noWebGl.click("#instead");
  await noWebGl.waitForSelector("#play:enabled");
});

test("only a player's own ticket changes a link, and only loopback's names get the page", async (context) => {
  const { url } = await play(context, EMPTY_ROOM);
  const post = async (link) => {
    const body = JSON.stringify({
      ticket: `arena/auto-1#${"0".repeat(32)}`,
      latencyMs: 1,
      jitterMs: 0,
      loss: 0,
      ...link,
    });
    return (await fetch(`${url}api/link`, { method: "POST", headers: { "content-type": "application/json" }, body }))
      .status;
  };
  await untilSpawned(await openPage(context, url + LOW_RESOLUTION, SMALL_WINDOW));
  assert.deepEqual(
    [await post({}), await post({ latencyMs: 1e9 }), await post({ loss: -1 }), await post({ ticket: "" })],
    [404, 400, 400, 400],
  );
  // A DNS rebinding attack would reach the server under another site's host name.
  const rebound = await new Promise((done) => get(url, { headers: { host: "evil.example" } }, done));
  assert.equal(rebound.resume().statusCode, 403);
  const served = Buffer.from(await (await fetch(`${url}client/tickback.wasm`)).arrayBuffer());
  assert.ok(served.equals(readFileSync(join(ROOT, "web/client/tickback.wasm"))), "the binary is older than the wasm");
});
