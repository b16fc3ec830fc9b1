// The inspector on rollback matches.

import assert from "node:assert/strict";
import { test } from "node:test";
import { screenshot } from "./harness.js";
import { fixture, go, inspect, pickFirst, record, replay, source, total } from "./inspecting.js";

/** Runs in the page, and keeps the height of each text that is drawn. */
function keepTexts() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  window.texts = [];
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    if (this.canvas.id === "fight") window.texts.push({ text, y });
    fillText.call(this, text, x, y);
  };
}

const marks = (report, kind) => report.players.reduce((sum, player) => sum + (player.marks[kind] ?? 0), 0);

test("a duel's replaced inputs and desyncs are listed, each with its player", async (context) => {
  const { page } = await inspect(context, fixture("duel-v1"));
  const captions = { replaced_inputs: /input of far replaced/, desyncs: /near desynced/ };
  for (const [kind, caption] of Object.entries(captions)) {
    await pickFirst(page, kind);
    assert.equal(await total(page), marks(replay(fixture("duel-v1")), kind));
    assert.match(await page.textContent("#frame"), caption);
  }
});

test("the highest jump stays under the health bars, and each strip of inputs has a name", async (context) => {
  const { file } = record(source("scripts/bots/duel.toml"), {
    config: "[room.duel]\nmode = 'duel'",
  });
  const { page, url } = await inspect(context, file, { before: (it) => it.addInitScript(keepTexts) });
  const moments = [];
  for (let second = 0; second < 40; second++) {
    const stretches = await (await fetch(`${url}api/second/${second}`)).json();
    moments.push(...stretches.flatMap((it) => it.moments).filter((it) => it.state));
  }
  const height = ({ state }) => Math.max(...state.fighters.map((it) => it.hurtbox.bottom));
  const top = moments.reduce((best, it) => (height(it) > height(best) ? it : best));
  assert.ok(height(top) > 1000, `the highest jump is ${height(top)}`);
  const bars = () =>
    page.locator("#fight").evaluate((it) => String(it.getContext("2d").getImageData(0, 79, it.width, 8).data));
  const before = await bars();
  await page.evaluate(() => (window.texts = []));
  await go(page, `#tick=${top.tick}`);
  assert.ok((await bars()) === before, "something is drawn at the bars");
  const texts = await page.evaluate(() => window.texts);
  for (const name of ["near", "far"]) {
    assert.equal(new Set(texts.filter((it) => it.text === name).map((it) => it.y)).size, 2, name);
  }
  await screenshot(page, "inspector-duel");
});

test("a relay match shows its inputs and its desync, and says why it was not replayed", async (context) => {
  const { file } = record(source("tests/fixtures/duel-v1.toml"), { config: "[room.duel]\nmode = 'relay'" });
  const { page } = await inspect(context, file);
  assert.equal(await page.textContent("#status"), "Not replayed");
  assert.match(await page.textContent("#flaws"), /a relay room leaves the simulation to its clients/);
  await pickFirst(page, "desyncs");
  assert.equal(await total(page), marks(replay(file), "desyncs"));
  assert.equal(JSON.parse(await page.innerText("#data")).inputs.length, 2);
  await screenshot(page, "inspector-relay");
});
