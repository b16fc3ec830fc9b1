// Tests the npm package's client (web/client) in Firefox, against a real `tickback serve`. The tests concentrate on
// closing, reloading and leaving a page, where Firefox differs from Chromium. tests/system/test_web.py runs this file.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openInFirefox } from "./firefox.js";
import { serve, serveSite, sleep, until } from "./harness.js";

/** The server would notice a silent client only after `idle_s`, which is longer than these tests wait. */
const CONFIG = "[limits]\nidle_s = 60\n[room.arena]\ngrace_s = 60\n";
const NOTICE_WITHIN_MS = 5000;

/** Runs in the page. Joins, then strafes and fires in every frame, and collects the events. Returns the player's id. */
async function joinAndPlay(options) {
  const { joinArena } = await import("/index.js");
  const arena = (window.arena = await joinArena({ room: "arena", ...options }));
  window.events = [];
  const frame = () => {
    arena.setControls({ walk: [Math.sign(Math.sin(performance.now() / 300)), 0] });
    arena.update();
    if (arena.scene()?.me) arena.fire();
    window.events.push(...arena.events());
    requestAnimationFrame(frame);
  };
  frame();
  return arena.welcome.id;
}

const isWalking = () => window.arena.status === "joined" && Boolean(window.arena.scene()?.me?.velocity[0]);

/** Returns a boolean for each player's slot in the server's only room: whether the slot has a connection. */
async function connectedSlots(get) {
  const { rooms } = JSON.parse(await get("/rooms"));
  return rooms[0].players.map((player) => player.connected);
}

/** Waits until the server has no connected player, and returns the milliseconds that the wait took. */
async function untilDropIsNoticed(get) {
  const started = Date.now();
  while ((await connectedSlots(get)).includes(true)) {
    assert.ok(Date.now() - started < NOTICE_WITHIN_MS, "the server still takes the player to be connected");
    await sleep(20);
  }
  return Date.now() - started;
}

test("Firefox joins and plays, and when its tab closes the server knows at once and keeps the slot", async (context) => {
  const { joinOptions, get } = await serve(context, CONFIG);
  const page = await openInFirefox(context, await serveSite(context));
  await page.evaluate(joinAndPlay, joinOptions);
  await until(page, isWalking);
  await until(page, () => window.events.filter((event) => event.type === "verdict").length >= 5);
  assert.deepEqual(await connectedSlots(get), [true]);

  await page.close();
  context.diagnostic(`the server noticed the closed tab after ${await untilDropIsNoticed(get)} ms`);
  assert.deepEqual(await connectedSlots(get), [false]);
});

test("Firefox has the same slot after a reload, and after going to another page and back", async (context) => {
  const { joinOptions, get } = await serve(context, CONFIG);
  const address = await serveSite(context);
  const page = await openInFirefox(context, address);
  const id = await page.evaluate(joinAndPlay, joinOptions);
  await page.reload();
  assert.equal(await page.evaluate(joinAndPlay, joinOptions), id);
  await until(page, isWalking);

  await page.goto(`${address}elsewhere.html`);
  await untilDropIsNoticed(get);
  await page.goBack();
  // The browser may keep the page as it was, or load it afresh.
  const wasKept = await page.evaluate(() => "arena" in window);
  context.diagnostic(`Firefox ${wasKept ? "kept" : "reloaded"} the page`);
  if (!wasKept) await page.evaluate(joinAndPlay, joinOptions);
  for (let tries = 0; !(await connectedSlots(get)).includes(true); await sleep(100)) assert.ok(tries++ < 100);
  await until(page, isWalking);
  assert.deepEqual([await page.evaluate(() => window.arena.welcome.id), await connectedSlots(get)], [id, [true]]);
});
