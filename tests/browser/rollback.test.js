// Tests a rollback game's tools in JavaScript, in Chromium against a real `tickback serve`: local players, input delay,
// effects, predictions, the report of a desync, and the playback of the match's recording.
// tests/system/test_web.py runs this file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TICKBACK, makeTempFolder, openPage, serve, serveSite, sleep, until } from "./harness.js";

const ROOM = '[room.tally]\nmode = "relay"\nmax_players = 3\nmax_local_players = 2\nrematch = false\n';

/**
 * Runs in the page. Defines `makeTally`, which returns a game that adds up each seat's inputs, emits an effect for each
 * input of 7, and logs what it is told. Its state is the frame, three sums, the count of sevens and a planted fault.
 */
function defineTally() {
  window.makeTally = (faultyFrame) => {
    let state;
    const log = { states: [], playing: new Set(), resimulations: 0, predictions: 0 };
    return {
      log,
      start({ seats }) {
        state = new Int32Array(6);
        log.seats = seats;
      },
      advance(inputs, { frame, isResimulation, emitEffect }) {
        state[0] = frame;
        log.resimulations += isResimulation;
        inputs.forEach((input, seat) => {
          state[1 + seat] += input ?? 0;
          if (input !== 7) return;
          state[4]++;
          emitEffect("seven", seat);
        });
        if (frame === faultyFrame) state[5] = 1;
      },
      predict: (_seat, last) => (log.predictions++, last),
      save: () => state,
      load: (bytes) => (state = new Int32Array(bytes.buffer)),
      scores: () => (state[0] >= 300 ? [1, 2, 3] : null),
      confirmed: (frame, bytes) => (log.states[frame] = [...new Int32Array(bytes.buffer)]),
      playEffect: ({ id }) => log.playing.add(id),
      cancelEffect: ({ id }) => log.playing.delete(id),
      desyncStates({ frame, text, states }) {
        log.desync = { frame, text, faults: states.map(({ bytes }) => new Int32Array(bytes.buffer)[5]) };
      },
    };
  };
}

/** Runs in the page. Joins with a client of two players and a faulty client of one, and plays them both. */
async function playBoth(options) {
  const { joinRollback } = await import("/index.js");
  window.game = window.makeTally();
  window.couch = await joinRollback({ ...options, room: "tally", localPlayers: 2 }, window.game);
  // Another room name keeps this client from taking the first client's slot with the tab's ticket.
  const remote = await joinRollback({ ...options, room: window.couch.welcome.room }, window.makeTally(200));
  window.couch.setInputDelay(0);
  remote.setInputDelay("auto");
  window.couch.setInput(1);
  window.couch.setInput(2, 1);
  setInterval(() => {
    const { frame } = remote.stats();
    remote.setInput(frame < 180 && frame % 20 < 5 ? 7 : 0);
    window.couch.update();
    remote.update();
  }, 16);
}

test("a relay game has local players, effects and desync reports, and its recording plays back", async (context) => {
  const folder = makeTempFolder();
  const { joinOptions } = await serve(context, `[record]\ndir = ${JSON.stringify(folder)}\n${ROOM}`);
  const page = await openPage(context, await serveSite(context));
  await page.evaluate(defineTally);
  await page.evaluate(playBoth, joinOptions);
  await until(page, () => window.game.log.states[300] && window.game.log.desync);
  const live = await page.evaluate(() => {
    const { log } = window.game;
    return { ...log, playing: log.playing.size, inputDelay: window.couch.stats().inputDelay };
  });
  const [, first, second, , sevens] = live.states[300];
  assert.deepEqual([live.seats, live.inputDelay, second, live.playing], [[0, 1], 0, 2 * first, sevens]);
  assert.ok(first > 200 && sevens > 20 && live.resimulations > 0 && live.predictions > 10, JSON.stringify(live));
  assert.deepEqual([live.desync.frame, live.desync.faults], [200, [0, 1]]);
  assert.match(live.desync.text, /first differ at byte 20: 0x00 and 0x01/);

  const findRecording = () => readdirSync(folder).find((name) => name.endsWith(".mcap"));
  for (let attempts = 0; !findRecording() && attempts < 200; attempts++) await sleep(50);
  execFileSync(TICKBACK, ["replay", findRecording(), "--export", "match.json"], { cwd: folder });
  const played = await page.evaluate(
    async (recorded) => {
      const { Playback } = await import("/index.js");
      const game = window.makeTally();
      const playback = new Playback(recorded, game);
      playback.seek(300);
      playback.seek(150);
      return { ...game.log, state: [...game.save()] };
    },
    JSON.parse(readFileSync(join(folder, "match.json"), "utf8")),
  );
  assert.deepEqual([played.states, played.state], [live.states.slice(0, 301), live.states[150]]);
  assert.deepEqual([played.desync.frame, played.desync.faults.sort()], [200, [0, 1]]);
});
