// Tests the inspector's sentences and pictures for each kind of shot. The tests record matches between bots, and take
// their expected values from each match's shot log.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, screenshot } from "./harness.js";
import {
  canvasLabel,
  eventTotal,
  fixture,
  goToHash,
  inspect,
  formatDistance,
  linkTo,
  pickFirst,
} from "./inspecting.js";
import { playerPixelShare, record, replay, setFilter, shownTick, waitUntilDrawn } from "./inspecting.js";

const WEAPONS = ["rifle", "rocket", "grenade", "knife"];
const ZDM2 = join(process.env.SHARED ?? join(ROOT, "../shared"), "scenarios/zdm2.toml");

/** Returns the bot script for a squad that uses `weapon`, and that fires too fast for a while to cause void shots. */
const squadScript = (weapon) => `[[bot]]
name = "${weapon}"
count = ${weapon === "knife" ? 4 : 2}
class = "${weapon === "rocket" ? "heavy" : "scout"}"
weapon = "${weapon}"
move = "play"
role = "attack"
aim_error_degrees = ${weapon === "knife" ? 30 : 3}
link = { rtt_ms = 200, jitter_ms = 10, loss = 0.03 }
at = [{ time_s = 50, cheat = "rapid_fire" }, { time_s = 70, cheat = "none" }]
`;
const ctf = record(`room = "ctf"\nmatches = 1\nduration_s = 900\n${WEAPONS.map(squadScript).join("")}`, {
  path: join(ROOT, "config/ctf.toml"),
});

/** Records a bot named "gun" that shoots at a bot named "mark". `room` and `shooterKeys` are extra lines of TOML. */
const recordPair = (room, shooterKeys) =>
  record(`duration_s = 10\n[[bot]]\nname = "gun"\naim = "center"\n${shooterKeys}\n[[bot]]\nname = "mark"`, {
    config: `[room.arena]\nhealth = 100000\nspawns = [[0, 0, -3], [0, 0, 3]]\n${room}`,
  });

/** Returns the lines of the shot log `shots` that belong to the same shot as the given line. */
const linesOf = (shots, { shooter, shot }) => shots.filter((it) => it.shooter === shooter && it.shot === shot);
const shownSentence = (page) => page.innerText("#sentence");
/** Returns the first of `lines` that `matches` accepts, and fails the test if there is none. */
const findLine = (lines, matches) => lines.find(matches) ?? assert.fail(`the match has no such shot: ${matches}`);

/**
 * Returns the first line of the shot log with this `weapon` and `outcome` that is simple to check: its target is
 * another player in the open, and the shot's other lines are all misses. For a void, falls back to a shot that was
 * fired during the cooldown.
 */
function findSimpleShot(weapon, outcome) {
  const isAlone = (line) => linesOf(ctf.shots, line).every((it) => it === line || it.outcome === "miss");
  const hasPlainTarget = (it) => it.shapes_account && it.shapes_account !== it.account && !it.behind_cover;
  const rangeOf = (it) => Math.hypot(...it.shapes[0].a.map((metres, axis) => metres - it.origin[axis]));
  const endsEarly = (it) => weapon === "rifle" && it.distance !== null && it.distance < rangeOf(it) + 1;
  const isNear = (it) => outcome !== "miss" || (it.miss_by < 2 && !endsEarly(it));
  const lines = ctf.shots.filter((it) => WEAPONS[it.weapon] === weapon && it.outcome === outcome);
  if (outcome === "void" && !lines.some(hasPlainTarget)) return findLine(lines, (it) => it.void_reason === "cooldown");
  return findLine(lines, (it) => hasPlainTarget(it) && isNear(it) && isAlone(it));
}

for (const weapon of WEAPONS) {
  test(`the ${weapon}'s hit, miss and void are described correctly, with both players' views`, async (context) => {
    const { page } = await inspect(context, ctf.file);
    for (const outcome of ["hit", "miss", "void"]) {
      const line = findSimpleShot(weapon, outcome);
      await goToHash(page, linkTo(line));
      await screenshot(page, `${weapon}-${outcome}`);
      const sentence = await shownSentence(page);
      const eyes = await canvasLabel(page, "eyes");
      const { account, shapes_account: other } = line;
      context.diagnostic(sentence);
      assert.match(await page.innerText("#facts"), new RegExp(`Weapon\\s+${weapon}`, "i"));
      if (!other) {
        assert.match(sentence, new RegExp(`^${account} (fired|swung), but the weapon had not cooled down`));
        assert.ok(eyes.includes("void") && !(await page.isVisible("#beside")), eyes);
        continue;
      }
      assert.ok(sentence.startsWith(`${account} `) && sentence.includes(` of ${other}`), sentence);
      const [words, written] = {
        hit: [`for ${line.damage} damage`, `${line.damage} damage`],
        miss: [
          formatDistance(line.short_by ?? line.miss_by ?? 0),
          line.cause === "swing" ? other : formatDistance(line.miss_by ?? 0),
        ],
        void: [line.void_reason === "old_life" ? "that life was already over: " : ", but ", "void"],
      }[outcome];
      assert.ok(sentence.includes(words), `${sentence} lacks ${words}`);
      assert.ok(eyes.includes(written) && eyes.includes(other), eyes);
      assert.ok((await playerPixelShare(page, "eyes")) > 0.002);
      assert.match(await canvasLabel(page, "plan"), new RegExp(`${account}, .*${other}`));
      assert.equal(await page.textContent("#beside-title"), `What ${other} saw`);
    }
  });
}

test("a void names the killer and the time, and an ally is not a wall", async (context) => {
  const { page } = await inspect(context, ctf.file);
  await goToHash(page, linkTo(findSimpleShot("rifle", "void")));
  assert.match(await shownSentence(page), /already over: .* had killed it \d+ ms earlier/);
  await goToHash(
    page,
    linkTo(findLine(ctf.shots, (it) => it.outcome === "blocked" && it.target !== null && !it.flight)),
  );
  assert.match(await shownSentence(page), /, an ally, and did no harm/);
  assert.match(await page.innerText("#facts"), /Shooter\s+(\w+) team[^]*Target\s+\1 team/i);
});

test("a victim finds the hits that it took behind cover, and each figure leads to its shots", async (context) => {
  const { page } = await inspect(context, ctf.file);
  const covered = ctf.shots.filter((it) => it.outcome === "hit" && it.behind_cover);
  const victim = findLine(covered, Boolean).shapes_account;
  const taken = covered.filter((it) => it.shapes_account === victim).length;
  const titles = await page.locator("#players th").allTextContents();
  const cells = page.locator("#players tr", { hasText: victim }).locator("td");
  const figure = cells.nth(titles.indexOf("Behind cover: taken"));
  assert.equal(await figure.innerText(), String(taken));
  await figure.locator("a").click();
  await page.locator("[name=kind] option:checked", { hasText: "Behind cover" }).waitFor({ state: "attached" });
  await waitUntilDrawn(page);
  assert.equal(await eventTotal(page), taken);
  await pickFirst(page, "behind_cover");
  assert.ok((await shownSentence(page)).includes(`${victim}, who had reached cover by then,`));

  const { counts } = replay(ctf.file).players.find((it) => it.account === victim);
  assert.equal(
    parseInt((await cells.nth(titles.indexOf("Late inputs")).innerText()).replace(",", "")),
    counts.late_inputs,
  );
});

test("a death plays through the killer's eyes beside the victim's", async (context) => {
  const { page } = await inspect(context, ctf.file);
  await setFilter(page, { account: "rifle-1", role: "by" });
  await pickFirst(page, "death");
  const [, victim] = (await page.innerText("#notes")).match(/It killed (\S+)\./);
  const death = await shownTick(page);
  await page.click("#again");
  await page.keyboard.press("Space");
  await waitUntilDrawn(page);
  assert.ok(death - (await shownTick(page)) > 30);
  const titles = await page.locator("#eyes-title, #beside-title").allTextContents();
  assert.deepEqual(titles, ["What rifle-1 saw", `What ${victim} saw`]);
  assert.match(await page.innerText("#eyes-note"), /Others [23]\d\d ms behind/);
  await screenshot(page, "inspector-death");
  await goToHash(
    page,
    page
      .url()
      .replace(/.*#/, "#")
      .replace(/tick=\d+/, `tick=${death + 5}`),
  );
  assert.match(await page.innerText("#beside-note"), /^Dead/);
});

test("flags and hidden players are described", async (context) => {
  const { page, url } = await inspect(context, ctf.file);
  const wanted = new Map([
    [/carrying the \w+ flag/, ({ entities }) => entities?.find((it) => it.kind === 0 && it.state[0] === 1)?.state[1]],
    [
      /\(hidden\)/,
      ({ bodies }) => bodies.find((it) => it.unsent?.some((id) => bodies.some((other) => other.id === id)))?.id,
    ],
  ]);
  for (let second = 0; wanted.size; second++) {
    const segments = await (await fetch(`${url}api/second/${second}`)).json();
    assert.ok(segments.length, `never ${[...wanted.keys()]}`);
    for (const [words, findPlayer] of wanted) {
      const moment = segments
        .flatMap((segment) => segment.moments)
        .findLast((candidate) => findPlayer(candidate) !== undefined);
      if (!moment) continue;
      await goToHash(page, `#tick=${moment.tick}&follow=${findPlayer(moment)}`);
      assert.match((await page.innerText("#eyes-note")) + (await canvasLabel(page, "plan")), words);
      wanted.delete(words);
    }
  }
});

test("a player on a lift is described as riding it", async (context) => {
  const lift = "{ kind = 'lift', min = [-4, 0, -2], max = [4, 0.2, 2], travel = [0, 4, 0], speed = 2, wait_ms = 300 }";
  const { file } = record("duration_s = 5\n[[bot]]\nname = 'rider'", {
    config: `[room.arena]\nnode.hoist = ${lift}\nspawns = [[-3, 5, -1.5]]`,
  });
  const { page } = await inspect(context, file, { hash: "#tick=180&follow=0" });
  assert.match((await page.innerText("#eyes-note")) + (await canvasLabel(page, "plan")), /riding hoist/);
});

test("a pellet that is dead on, and out of range, fell short", async (context) => {
  const { file, shots } = recordPair("weapon = [{ range = 2 }]", "");
  const { page } = await inspect(context, file, { hash: linkTo(shots[0]) });
  const short = formatDistance(shots[0].short_by);
  assert.ok(Math.abs(shots[0].short_by - 3.6) < 0.3);
  assert.ok((await shownSentence(page)).startsWith(`gun was on the body of mark, but fell ${short} short`));
  assert.ok((await canvasLabel(page, "eyes")).includes(`${short} short`));
  await screenshot(page, "inspector-short");
});

test("nine pellets are one shot, with its pattern", async (context) => {
  const { file, shots } = recordPair("weapon = [{ pellets = 9, damage = 8, spread_degrees = 7 }]", "");
  const hits = linesOf(shots, shots[0]).filter((it) => it.outcome === "hit");
  assert.ok(hits.length > 0 && hits.length < 9);
  const { page } = await inspect(context, file, { hash: linkTo(hits[0]) });
  const damage = hits.reduce((sum, it) => sum + it.damage, 0);
  assert.ok(
    (await shownSentence(page)).startsWith(`gun hit with ${hits.length} of 9 pellets, for ${damage} damage to mark`),
  );
  assert.deepEqual([await eventTotal(page), await page.locator("#parts a").count()], [shots.length / 9, 9]);
  await screenshot(page, "inspector-pellets");
});

test("a projectile's miss names the player that it grazed, and not the player near its landing", async (context) => {
  const bots =
    "[[bot]]\nname = 'gun'\naim = 'edge'\n[[bot]]\nname = 'near'\njoin_s = 0.2\n[[bot]]\nname = 'far'\njoin_s = 0.4";
  const room = "health = 100000\nmin_players = 3\nweapon = [{ range = 30, projectile = { speed = 40 } }]";
  const { file, shots } = record(`duration_s = 6\n${bots}`, {
    config: `[room.arena]\nspawns = [[0, 0, -3], [0, 0, 3], [3, 0, 14]]\n${room}`,
  });
  const { page } = await inspect(context, file);
  await pickFirst(page, "miss");
  const miss = findLine(shots, (it) => it.outcome === "miss");
  assert.ok(miss.miss_by < 0.05 && miss.distance > miss.passed.distance + 3);
  assert.match(
    await shownSentence(page),
    new RegExp(`^gun missed the body of ${miss.shapes_account} by \\d cm after \\d+ ms in the air`),
  );
  assert.match(await page.innerText("#facts"), /Flight\s+\d+ ms/i);
  await screenshot(page, "inspector-bolt");
});

test("a game's cover entity is drawn, and stops a shot", async (context) => {
  const script = "duration_s = 5\n[[bot]]\ncount = 2\nroom = 'shut'\naim = 'center'";
  const { file, shots } = record(script, { path: join(ROOT, "examples/door.toml"), binary: process.env.DOOR_EXAMPLE });
  const { page } = await inspect(context, file, { hash: linkTo(shots[0]) });
  assert.ok((await shownSentence(page)).includes(`was stopped by the door after ${formatDistance(shots[0].distance)}`));
  assert.ok((await playerPixelShare(page, "eyes")) < 0.03, "the target shows through the door");
  await screenshot(page, "inspector-cover");
});

test("a prop in an old recording is shown as a cover entity", async (context) => {
  const { page, url } = await inspect(context, fixture("c5fa5b2/props"));
  const { scenery } = await (await fetch(`${url}api/overview`)).json();
  const [{ moments }] = await (await fetch(`${url}api/second/2`)).json();
  const kinds = moments[0].entities.map(({ kind }) => scenery.rules.entityKinds[kind]);
  assert.deepEqual(
    kinds.map((kind) => [kind.name, kind.is_cover]),
    [["prop", true]],
  );
  await pickFirst(page, "blocked");
  assert.match(await shownSentence(page), /was stopped by the prop after/);
  assert.ok((await playerPixelShare(page, "eyes")) < 0.03, "the target shows through the prop");
});

test("on a real level, the plan follows a player down two floors", { skip: !existsSync(ZDM2) }, async (context) => {
  const script =
    "room = 'range'\nduration_s = 120\n[[bot]]\ncount = 16\nmove = 'wander'\naim = 'center'\nlink = { rtt_ms = 100 }";
  const { page, url } = await inspect(context, record(script, { path: ZDM2 }).file);
  const moments = [];
  for (let second = 0; second < 119; second++) {
    moments.push((await (await fetch(`${url}api/second/${second}`)).json())[0].moments[0]);
  }
  const heights = (id) => moments.flatMap(({ bodies }) => bodies.filter((it) => it.id === id).map((it) => it.mm[1]));
  const range = (id) => Math.max(...heights(id)) - Math.min(...heights(id));
  const [id] = moments
    .at(-1)
    .bodies.map((it) => it.id)
    .sort((a, b) => range(b) - range(a));
  const feet = ({ bodies }) => bodies.find((it) => it.id === id && it.grounded)?.mm[1] / 1000;
  const floors = moments.filter((it) => !isNaN(feet(it))).sort((a, b) => feet(b) - feet(a));
  assert.ok(feet(floors[0]) - feet(floors.at(-1)) > 6);
  for (const [moment, others] of [
    [floors[0], "▼"],
    [floors.at(-1), "▲"],
  ]) {
    await goToHash(page, `#tick=${moment.tick}&follow=${id}`);
    assert.ok(Math.abs(parseFloat(await page.textContent("#cut-value")) - feet(moment) - 1.9) < 0.1);
    const names = (await canvasLabel(page, "plan")).split("with ")[1].split(", ");
    assert.ok(
      names.includes((await page.textContent("#eyes-title")).split(" ")[1]),
      "it is marked as on another floor",
    );
    assert.ok(names.some((name) => name.startsWith(others)));
  }
  await screenshot(page, "inspector-floors");

  await page.goto("about:blank");
  const began = performance.now();
  await page.goto(url);
  await waitUntilDrawn(page);
  const opened = performance.now() - began;
  const frames = await page.evaluateHandle(() => {
    const times = [];
    document.querySelector("#plan").addEventListener("pointermove", ({ timeStamp }) => {
      requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - timeStamp)));
    });
    return times;
  });
  await page.hover("#plan");
  await page.mouse.down();
  await page.mouse.move(200, 200, { steps: 60 });
  const times = (await frames.jsonValue()).sort((a, b) => a - b).map(Math.round);
  context.diagnostic(
    `opened in ${Math.round(opened)} ms; a drag shows after ${times[30]} ms, and ${times.at(-1)} at most`,
  );
});
