// `tickback play`, as a person meets it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { MARKUP, ROOT, folder, open, play, screenshot, sleep, start, until } from "./harness.js";

/** With no GPU, a whole picture takes longer than a poor link does. */
const QUICK = "?scale=0.1";
const SMALL = { viewport: { width: 640, height: 480 } };
const ALONE = "[room.arena]\nfill_with_bots = 0\nchat = true\n";

const me = (page) => page.evaluate(() => window.tickback.game.scene.me);
const joined = (page) => until(page, () => window.tickback?.game?.scene?.me?.health);

async function enter(page) {
  await joined(page);
  await page.click("#play");
  await until(page, () => document.body.classList.contains("playing"));
}

/** Keeps the crosshair near the edge of the nearest enemy in sight. The trigger and the feet stay real. */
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
  const page = await open(context, (await play(context)).url + QUICK);
  await joined(page);
  await page.click("#classes button:has-text('Heavy')");
  await until(page, () => window.tickback.game.scene.me.class === 1);
  assert.ok((await screenshot(page, "menu")).length > 30_000, "the picture is blank");
  await enter(page);

  const yaw = await page.evaluate(() => window.tickback.controls.yaw);
  await page.mouse.move(700, 300);
  await page.mouse.move(760, 300);
  await until(page, (before) => window.tickback.controls.yaw < before - 0.1, yaw);
  const { position } = await me(page);
  await page.keyboard.press("Space");
  await until(page, (floor) => window.tickback.game.scene.me.position[1] > floor + 0.2, position[1]);
  await page.keyboard.down("KeyW");
  await until(
    page,
    ([x, , z]) => (([a, , b]) => Math.hypot(a - x, b - z) > 1)(window.tickback.game.scene.me.position),
    position,
  );
  await page.keyboard.up("KeyW");

  await page.keyboard.press("Digit1");
  await until(page, () => document.querySelector("#weapons .current")?.textContent.includes("Rifle"));
  await page.mouse.down();
  await until(page, () => window.tickback.panel.tallies.rewind.pellets >= 3);
  await page.mouse.up();
  assert.ok((await me(page)).rounds <= 27);

  await page.keyboard.down("Tab");
  await until(page, () => document.querySelectorAll("#scoreboard:not([hidden]) tr").length === 11);
  await until(page, () => document.querySelector("#feed li"));
  await screenshot(page, "scoreboard");
});

test("at 150 ms and 5% loss, among native bots, a moving player's shots agree, and with no rewind they do not", async (context) => {
  const spawns = "spawns = [[0, 0, 9], [-4, 0, 0], [0, 0, 0], [4, 0, 0]]";
  const { url, offer } = await play(
    context,
    `${ALONE}health = 1000000\n${spawns}\n[[room.arena.weapon]]\ncooldown_ms = 100`,
  );
  const bots = (room) => `[[bot]]\nname = '${room}'\nroom = '${room}'\ncount = 3\nmove = 'strafe'\n`;
  const cwd = folder({ "bots.toml": `duration_s = 600\n${bots("arena")}${bots("no-rewind")}` });
  start(context, ["bots", "bots.toml", "--server", offer.server, "--cert-sha256", offer.fingerprint], cwd);
  const page = await open(context, url + QUICK, SMALL);
  await page.fill("#latency", "150");
  await page.fill("#loss", "5");
  await enter(page);
  await page.evaluate(aimInEveryFrame);

  const clamps = await page.evaluateHandle(() => ({}));
  const shoot = async (room) => {
    await page.evaluate((counts) => {
      const { client } = window.tickback.game;
      const events = Object.getPrototypeOf(client).events.bind(client);
      for (const clamp in counts) counts[clamp] = 0;
      const note = ({ type, clamp }) => {
        if (type === "verdict") [window.lastClamp, counts[clamp]] = [clamp, (counts[clamp] ?? 0) + 1];
        return true;
      };
      client.events = () => events().filter(note);
    }, clamps);
    await until(
      page,
      () => window.tickback.game?.scene?.players.length && window.tickback.game.client.link().roundTripMs > 140,
    );
    await sleep(3000);
    await page.mouse.down();
    for (let step = 0; (await page.evaluate((it) => window.tickback.panel.tallies[it].pellets, room)) < 200; step++) {
      if (step === 200) assert.fail(`200 shots were never judged. The page says: ${await page.innerText("body")}`);
      const key = step % 2 ? "KeyA" : "KeyD";
      await page.keyboard.down(key);
      if (step % 3 === 0) await page.keyboard.press("Space");
      await sleep(600);
      await page.keyboard.up(key);
    }
    await page.mouse.up();
    await sleep(1000);
    const [tally, link] = await page.evaluate(
      (it) => [window.tickback.panel.tallies[it], window.tickback.game.client.link()],
      room,
    );
    context.diagnostic(`${room}: ${JSON.stringify({ ...tally, ...link, clamps: await clamps.jsonValue() })}`);
    assert.ok(tally.seen > 100 && tally.seen < tally.pellets && link.downlinkLoss > 0.01, "the trial was too easy");
    const clamped = await clamps.evaluate((all) => Object.values({ ...all, null: 0 }).reduce((a, b) => a + b));
    assert.ok(tally.pellets - tally.agreed <= clamped, "a shot that was judged by its own view disagreed");
    await screenshot(page, room);
    return tally.agreed / (tally.pellets + tally.voids);
  };
  // With no GPU, frames are sometimes so slow that shots are clamped. Each trial is printed.
  for (let trial = 1; (await shoot("rewind")) < 0.99; trial++) {
    assert.ok(trial < 4, "in no trial did 99% agree");
    await page.dispatchEvent("#reset", "click");
  }
  const wasClamped = await page.evaluate(() => window.lastClamp);
  assert.match(
    await page.innerText("#ruling"),
    wasClamped ? /With rewind cut/ : /went back \d+ ms, to just what you saw/,
  );
  await page.keyboard.press("KeyX");
  await until(page, () => window.tickback.game?.client.welcome.room.startsWith("no-rewind"));
  assert.ok((await shoot("noRewind")) < 0.7);
  assert.match(await page.innerText("#ruling"), /With no rewind, the target was [\d.]+ [cm]?m from there/);
});

test("a death is followed by the killcam, and a hit by its marker", async (context) => {
  const room =
    "fill_with_bots = 2\nkillcam_ms = 2000\nrespawn_ms = 6000\nbot_reaction_ms = 1000\nspawns = [[0, 0, 4], [0, 0, -4]]";
  const page = await open(context, (await play(context, `[room.arena]\n${room}`)).url + QUICK);
  await enter(page);
  await until(page, () => document.querySelector("#hint").textContent.startsWith("Killcam: what Bot"));
  assert.match(await page.innerText("#feed"), /Bot \d+ .* You/);
  await screenshot(page, "killcam");
  await page.evaluate(aimInEveryFrame);
  await page.mouse.down();
  await until(page, () => document.querySelector("#hit-marker").getAnimations().length);
});

test("the menu links to the match, which the inspector shows through the player's eyes", async (context) => {
  const { url } = await play(context, "[room.arena]\nfill_with_bots = 3");
  const page = await open(context, url + QUICK);
  await joined(page);
  const link = await page.getAttribute("#inspect", "href");
  await sleep(3000);
  const inspector = await open(context, new URL(link, url).href);
  await inspector.locator("#eyes-title", { hasText: "What You saw" }).waitFor();
  assert.match(await inspector.innerText("#flaws"), /still being played/);
});

test("the duel is played with the keys, and shows its rollbacks", async (context) => {
  const page = await open(context, (await play(context, ALONE)).url + QUICK);
  await page.fill("#latency", "150");
  await page.click("#choose-duel");
  await until(page, () => window.tickback.game?.fight);
  await page.click("#play");
  await page.keyboard.down("KeyW");
  await until(page, () =>
    (({ predicted, seat }) => predicted.fighters[seat].hurtbox.bottom > 0)(window.tickback.game.fight),
  );
  await until(page, () =>
    (({ rollbacks, maxRollback }) => rollbacks > 15 && maxRollback >= 5)(window.tickback.game.fight.stats),
  );
  await screenshot(page, "duel");
  assert.equal(await page.evaluate(() => window.tickback.game.fight.stats.desyncs), 0);
});

test("a reload keeps the slot and the link, and names and chat stay text", async (context) => {
  const { url } = await play(context, ALONE);
  const [page, other] = [await open(context, url + QUICK, SMALL), await open(context, url + QUICK, SMALL)];
  await joined(other);
  await other.fill("#name", MARKUP);
  await other.press("#name", "Enter");
  await until(page, (name) => window.tickback?.game?.client.players().some((it) => it.name === name), MARKUP);
  await enter(other);
  await other.keyboard.press("Enter");
  await other.keyboard.type(`${MARKUP} wasd`);
  await other.keyboard.press("Enter");
  await until(page, (text) => document.querySelector("#lines").textContent === `${text}: ${text} wasd`, MARKUP);

  await page.fill("#latency", "200");
  await enter(page);
  await page.keyboard.down("Tab");
  await until(page, (name) => document.querySelector("#scoreboard").textContent.includes(name), MARKUP);
  assert.equal(await page.locator("#hud img").count(), 0);
  const slot = () => page.evaluate(() => [window.tickback.game.client.welcome, window.tickback.game.client.players()]);
  const before = await slot();
  await page.reload();
  await until(page, () => window.tickback?.game?.client.link().roundTripMs > 190);
  assert.deepEqual(await slot(), before);
});

test("it says so when the server stops, and when it is killed", async (context) => {
  const gone = ["SIGINT", "SIGKILL"].map(async (signal) => {
    const server = await play(context, `${ALONE}grace_s = 2`);
    const page = await open(context, server.url + QUICK, SMALL);
    await joined(page);
    server.child.kill(signal);
    await until(page, () => document.querySelector("#trouble-title").textContent === "The server has gone");
    assert.ok(await page.isVisible("#again"));
    return (await server.exited)[0];
  });
  assert.deepEqual(await Promise.all(gone), [0, null]);
});

test("it says so when the browser lacks WebTransport or WebGL", async (context) => {
  const { url } = await play(context, ALONE);
  const old = await open(context, url, { before: (page) => page.addInitScript(() => delete window.WebTransport) });
  await until(old, () => document.querySelector("#trouble-title").textContent === "This browser has no WebTransport");
  const flat = await open(context, url, { args: ["--disable-webgl2"] });
  await until(flat, () => document.querySelector("#trouble-title").textContent === "This browser has no WebGL");
  await screenshot(flat, "no-webgl");
  await flat.click("#instead");
  await flat.waitForSelector("#play:enabled");
});

test("only a player's own ticket changes a link, and only loopback's names get the page", async (context) => {
  const { url } = await play(context, ALONE);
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
  await joined(await open(context, url + QUICK, SMALL));
  assert.deepEqual(
    [await post({}), await post({ latencyMs: 1e9 }), await post({ loss: -1 }), await post({ ticket: "" })],
    [404, 400, 400, 400],
  );
  const rebound = await new Promise((done) => get(url, { headers: { host: "evil.example" } }, done));
  assert.equal(rebound.resume().statusCode, 403);
  const served = Buffer.from(await (await fetch(`${url}client/tickback.wasm`)).arrayBuffer());
  assert.ok(served.equals(readFileSync(join(ROOT, "web/client/tickback.wasm"))), "the binary is older than the wasm");
});
