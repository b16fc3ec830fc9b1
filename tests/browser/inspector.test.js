// The inspector's list, keys, address and layout, and the files that it opens.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { crc32 } from "node:zlib";
import { decompress } from "fzstd";
import { MARKUP, TICKBACK, folder, screenshot, start, until } from "./harness.js";
import { bodyShare, caption, filter, fixture, go, inspect, linkTo, pickFirst } from "./inspecting.js";
import { record, replay, settled, source, tickOf, total } from "./inspecting.js";

const { file, id, shots } = record(source("tests/browser/match.toml"), { config: "[room.arena]" });
const first = replay(file).first_tick;
const hit = shots.findLast((shot) => shot.outcome === "hit");
const rewound = (shot) => `rewound ${Math.round(((shot.tick - shot.used_view) * 1000) / 60)} ms.`;

for (const [how, args] of Object.entries({ with: [], without: ["--disable-3d-apis"] })) {
  test(`${how} WebGL, a hit and a miss are told as the shot log has them, and markup stays text`, async (context) => {
    const { page } = await inspect(context, file, { args });
    assert.equal(await page.evaluate(() => !!document.createElement("canvas").getContext("webgl2")), how === "with");
    assert.equal(await page.textContent("#status"), `Replayed: ${shots.length} agree`);

    await pickFirst(page, "hit");
    const shot = shots.find((it) => it.outcome === "hit");
    const deed = `hit the body of ${shot.shapes_account} for ${shot.damage} damage at ${shot.distance.toFixed(1)} m`;
    assert.equal(await page.textContent("#sentence"), `${MARKUP} ${deed}; ${rewound(shot)}`);
    assert.ok((await bodyShare(page, "eyes")) > 0.01);
    await screenshot(page, `inspector-${how}-webgl`);

    await pickFirst(page, "miss");
    const misses = shots.filter((it) => it.outcome === "miss");
    assert.equal(
      await page.textContent("#sentence"),
      `${MARKUP} missed the body of ${misses[0].shapes_account} by 2 cm; ${rewound(misses[0])}`,
    );
    assert.equal(await total(page), misses.length);
    assert.equal(await page.locator("img").count(), 1, "the only image is the logo");
    assert.equal(await page.locator("#players td", { hasText: MARKUP }).count(), 1);
  });
}

test("a line of the shot log makes a link, and a copied link names its match", async (context) => {
  const permissions = ["clipboard-read", "clipboard-write"];
  const { page, url } = await inspect(context, file, { hash: linkTo(hit), permissions });
  assert.ok((await page.textContent("#sentence")).endsWith(rewound(hit)));
  assert.equal(await tickOf(page), hit.tick);
  await page.click("#copy");
  await page.locator("#copy", { hasText: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${url}${linkTo(hit)}&match=${id}`);

  for (const tick of [-5, 1e12]) {
    await go(page, `#tick=${tick}`);
    assert.equal(await total(page), shots.length);
  }
  await go(page, "#shot=1-2-3-4");
  assert.match(await page.innerText("#error"), /no such shot/);
  await page.evaluate(() => (location.hash = "#match=abc"));
  await page.locator("#error", { hasText: "match abc, which is not among these" }).waitFor();
});

test("times are read kindly, and one that cannot be read stops no other filter", async (context) => {
  const { page } = await inspect(context, file);
  const within = (from, to) => shots.filter(({ tick }) => tick >= first + from * 60 && tick < first + to * 60).length;
  for (const from of ["0:02", "2s", "2 ", " 0m 2s"]) {
    await filter(page, { from, to: "5" });
    assert.equal(await total(page), within(2, 6), from);
  }
  await filter(page, { from: "0:03", to: "0:03" });
  assert.ok(within(3, 4) > 0);
  assert.equal(await total(page), within(3, 4));

  await filter(page, { from: "soon", to: "", account: hit.shapes_account, role: "by" });
  assert.match(await page.innerText("#problem"), /From is left out: “soon” is not a time/);
  assert.equal(await page.innerText("#events"), "Nothing matches.");
  await filter(page, { account: MARKUP });
  assert.equal(await total(page), shots.length);
});

test("the keys work after a click or a scrub, and a step from a shot stays close", async (context) => {
  const { page } = await inspect(context, file);
  await page.click("#play");
  await page.locator("#clock", { hasText: /0:01/ }).waitFor();
  await page.click("#play");
  await settled(page);
  const paused = await tickOf(page);
  await page.keyboard.press("ArrowRight");
  await settled(page);
  assert.equal(await tickOf(page), paused + 1);

  await page.click("#scrub");
  await settled(page);
  const scrubbed = await tickOf(page);
  assert.ok(Math.abs(scrubbed - first - 450) < 60, "a click in the middle goes to the middle");
  await page.keyboard.press("Space");
  await until(page, (from) => Number(document.querySelector("#tick").textContent.slice(5)) > from + 5, scrubbed);
  await page.keyboard.press("Space");

  const across = async () => Number((await caption(page, "plan")).match(/([\d.]+) m across/)[1]);
  const whole = await across();
  await go(page, linkTo(hit));
  const close = await across();
  assert.ok(close * 2 < whole);
  await page.keyboard.press("ArrowLeft");
  await settled(page);
  assert.equal(await tickOf(page), hit.tick - 1);
  assert.ok((await across()) < close * 1.5);
  assert.equal(await page.textContent("#eyes-title"), `What ${MARKUP} saw`);
});

test("a reload keeps the filter and the shot, and Back undoes Close", async (context) => {
  const { page } = await inspect(context, file);
  await filter(page, { account: MARKUP, from: "3s" });
  await pickFirst(page, "miss");
  const shown = async () => [
    await page.innerText("#sentence"),
    await total(page),
    await page.inputValue("[name=from]"),
  ];
  const before = await shown();
  await page.reload();
  await settled(page);
  assert.deepEqual(await shown(), before);
  await page.click("#close");
  await page.locator("#verdict").waitFor({ state: "hidden" });
  await page.goBack();
  await page.locator("#verdict").waitFor();
  assert.deepEqual(await shown(), before);
});

for (const width of [900, 390]) {
  test(`at ${width} px, a picked shot is on screen and names can be read`, async (context) => {
    const { page } = await inspect(context, file, { viewport: { width, height: 800 } });
    await pickFirst(page, "hit");
    const { y, height } = await page.locator("#sentence").boundingBox();
    assert.ok(y >= 0 && y + height <= 800, `the sentence is at ${y}`);
    const cut = await page.$$eval("html, #events a span, #players td:first-child", (all) =>
      all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent.slice(0, 40)),
    );
    assert.deepEqual(cut, []);
    await screenshot(page, `inspector-${width}`);
  });
}

test("when another file is served at the same port, the page starts afresh", async (context) => {
  const { page, url, server } = await inspect(context, file, { hash: linkTo(hit) });
  server.child.kill();
  await page.locator("#error", { hasText: "does not answer" }).waitFor();
  await start(context, ["inspect", fixture("duel-v1"), "--port", new URL(url).port]).line();
  await page.locator("#fight").waitFor();
  assert.deepEqual([await page.isVisible("#error"), await page.isVisible("#plan")], [false, false]);
  assert.ok(page.url().endsWith(`#match=${replay(fixture("duel-v1")).match_id}`));
});

test("two files give a choice of matches", async (context) => {
  const { page } = await inspect(context, [file, fixture("duel-v1")]);
  assert.equal(await page.locator("#matches option").count(), 2);
  for (const [match, picture] of [
    [replay(fixture("duel-v1")).match_id, "#fight"],
    [id, "#plan"],
  ]) {
    await page.selectOption("#matches", match);
    await page.locator("#match", { hasText: match }).waitFor();
    await page.locator(picture).waitFor();
  }
});

test("accounts are told from the names that players chose", async (context) => {
  const config = "[tokens]\nkey_files = ['key']\n[room.arena]\nmin_players = 2\ntime_limit_s = 3\nrematch = false";
  const cwd = folder({ "server.toml": config, key: "k".repeat(40) });
  const run = (...args) => execFileSync(TICKBACK, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
  const bot = (name, account) => {
    const token = run("token", "--config", "server.toml", "--account", account, "--room", "arena/one");
    return `[[bot]]\nname = '${name}'\ntoken = '${token}'\naim = 'center'\nexpect."closed.match_over".max = 1\n`;
  };
  const script = join(
    folder({ script: `duration_s = 20\nroom = 'arena/one'\n${bot("Fox", "id-1")}${bot("Owl", "id-2")}` }),
    "script",
  );
  const addresses = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
  const server = start(context, ["serve", "--config", "server.toml", "--record", "kept", ...addresses], cwd);
  const address = (await server.line()).split(" ").at(-1);
  await start(context, ["bots", script, "--server", address, "--insecure"]).exited;
  server.child.kill();
  await server.exited;
  assert.equal(readdirSync(join(cwd, "kept")).length, 1);

  const { page } = await inspect(context, join(cwd, "kept"));
  await page.selectOption("[name=account]", { label: "Fox (id-1)" });
  await filter(page, { role: "by" });
  await pickFirst(page, "hit");
  assert.match(await page.innerText("#sentence"), /^Fox hit the body of Owl /);
  assert.match(await page.innerText("#facts"), /Shooter\s+account id-1[^]*Target\s+account id-2/i);
  assert.match(await page.innerText("#players"), /Owl id-2/);
});

/** A recording with a word of its header changed, and its checksum made good. */
function forged(bytes, word, other) {
  let at = 8;
  while (bytes[at] !== 6) at += 9 + Number(bytes.readBigUInt64LE(at + 1));
  const [end, records] = [at + 9 + Number(bytes.readBigUInt64LE(at + 1)), at + 53];
  const plain = Buffer.from(decompress(bytes.subarray(records, end)));
  plain.write(other, plain.indexOf(word));
  const frame = Buffer.from("28b52ffd0038000000", "hex");
  frame.writeUIntLE((plain.length << 3) | 1, 6, 3);
  const head = Buffer.from(bytes.subarray(0, records));
  head.writeBigUInt64LE(BigInt(44 + frame.length + plain.length), at + 1);
  head.writeUInt32LE(crc32(plain), at + 33);
  head.writeBigUInt64LE(BigInt(frame.length + plain.length), at + 45);
  return Buffer.concat([head, frame, plain, bytes.subarray(end)]);
}

test("a replay that differs says so, and where", async (context) => {
  const bytes = forged(readFileSync(fixture("arena-v1")), '"damage":20', '"damage":21');
  const { page } = await inspect(context, join(folder({ forged: bytes }), "forged"));
  assert.match(await page.textContent("#status"), /^Replay differs in \d+$/);
  await page.click("#flaws summary");
  assert.match(await page.innerText("#flaws"), /0:\d\d.* the damage was recorded as 20, and is now 21/);
});

test("a file that was cut opens and says so", async (context) => {
  const bytes = readFileSync(file);
  const { page } = await inspect(context, join(folder({ cut: bytes.subarray(0, bytes.length >> 1) }), "cut"));
  assert.match(await page.textContent("#flaws summary"), new RegExp(`cut short at byte ${bytes.length >> 1}`));
  assert.ok((await total(page)) > 0);
});

test("a request under another host's name is refused", async (context) => {
  const url = await start(context, ["inspect", file, "--port", "0"]).line();
  const [response] = await once(get(`${url}api/overview`, { headers: { host: "elsewhere.example" } }), "response");
  response.resume();
  assert.equal(response.statusCode, 403);
  assert.match(response.headers["content-security-policy"], /default-src 'none'/);
});
