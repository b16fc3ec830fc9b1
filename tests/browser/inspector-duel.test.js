// Tests the inspector's page on recordings of rollback matches, both refereed duels and relays.

import assert from "node:assert/strict";
import { test } from "node:test";
import { screenshot } from "./harness.js";
import { eventTotal, fixture, goToHash, inspect, pickFirst, readSource, record, replay } from "./inspecting.js";

/** Runs in the page, and collects in `window.texts` each text that is drawn on the fight's canvas, with its y. */
function recordDrawnTexts() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  window.texts = [];
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    if (this.canvas.id === "fight") window.texts.push({ text, y });
    fillText.call(this, text, x, y);
  };
}

/** Returns the number of events of `kind`, such as desyncs, over all players in a replay's report. */
const countMarks = (report, kind) => report.players.reduce((sum, player) => sum + (player.marks[kind] ?? 0), 0);

test("a duel's replaced inputs and desyncs are listed, each with its player", async (context) => {
  const { page } = await inspect(context, fixture("duel-v1"));
  const captions = { replaced_inputs: /input of far replaced/, desyncs: /near desynced/ };
  for (const [kind, caption] of Object.entries(captions)) {
    await pickFirst(page, kind);
    assert.equal(await eventTotal(page), countMarks(replay(fixture("duel-v1")), kind));
    assert.match(await page.textContent("#frame"), caption);
  }
});

test("the highest jump stays under the health bars, and each strip of inputs has a name", async (context) => {
  const { file } = record(readSource("scripts/bots/duel.toml"), {
    config: "[room.duel]\nmode = 'duel'",
  });
  const { page, url } = await inspect(context, file, { before: (target) => target.addInitScript(recordDrawnTexts) });
  const moments = [];
  for (let second = 0; second < 40; second++) {
    const segments = await (await fetch(`${url}api/second/${second}`)).json();
    moments.push(...segments.flatMap((segment) => segment.moments).filter((moment) => moment.state));
  }
  const height = ({ state }) => Math.max(...state.fighters.map((fighter) => fighter.hurtbox.bottom));
  const top = moments.reduce((best, moment) => (height(moment) > height(best) ? moment : best));
  assert.ok(height(top) > 1000, `the highest jump is ${height(top)}`);
  const pixelsUnderBars = () =>
    page
      .locator("#fight")
      .evaluate((canvas) => String(canvas.getContext("2d").getImageData(0, 79, canvas.width, 8).data));
  const before = await pixelsUnderBars();
  await page.evaluate(() => (window.texts = []));
  await goToHash(page, `#tick=${top.tick}`);
  assert.ok((await pixelsUnderBars()) === before, "something is drawn at the bars");
  const texts = await page.evaluate(() => window.texts);
  for (const name of ["near", "far"]) {
    assert.equal(new Set(texts.filter((drawn) => drawn.text === name).map((drawn) => drawn.y)).size, 2, name);
  }
  await screenshot(page, "inspector-duel");
});

test("a relay match shows its inputs and its desync, and says why it was not replayed", async (context) => {
  const { file } = record(readSource("tests/fixtures/duel-v1.toml"), { config: "[room.duel]\nmode = 'relay'" });
  const { page } = await inspect(context, file);
  assert.equal(await page.textContent("#status"), "Not replayed");
  assert.match(await page.textContent("#flaws"), /a relay room leaves the simulation to its clients/);
  await pickFirst(page, "desyncs");
  assert.equal(await eventTotal(page), countMarks(replay(file), "desyncs"));
  assert.equal(JSON.parse(await page.innerText("#data")).inputs.length, 2);
  await screenshot(page, "inspector-relay");
});
