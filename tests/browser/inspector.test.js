// Tests the inspector's event list, keys, URL and layout, and the kinds of file that the inspector opens. Most of the
// tests share one recorded arena match, and compare the page with that match's shot log.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { crc32 } from "node:zlib";
import { decompress } from "fzstd";
import { MARKUP, TICKBACK, makeTempFolder, screenshot, startTickback, until } from "./harness.js";
import { canvasLabel, eventTotal, fixture, goToHash, inspect, linkTo, pickFirst } from "./inspecting.js";
import { playerPixelShare, readSource, record, replay, setFilter, shownTick, waitUntilDrawn } from "./inspecting.js";

const { file, id, shots } = record(readSource("tests/browser/match.toml"), { config: "[room.arena]" });
const firstTick = replay(file).first_tick;
const hit = shots.findLast((shot) => shot.outcome === "hit");
/** Returns the end of the sentence that the page should show for a line of the shot log. */
const rewindText = (shot) => `rewound ${Math.round(((shot.tick - shot.used_view) * 1000) / 60)} ms.`;

for (const [how, args] of Object.entries({ with: [], without: ["--disable-3d-apis"] })) {
  test(`${how} WebGL, a hit and a miss are described as the shot log has them, and markup stays text`, async (context) => {
    const { page } = await inspect(context, file, { args });
    assert.equal(await page.evaluate(() => !!document.createElement("canvas").getContext("webgl2")), how === "with");
    assert.equal(await page.textContent("#status"), `Replayed: ${shots.length} agree`);

    await pickFirst(page, "hit");
    const shot = shots.find((line) => line.outcome === "hit");
    const action = `hit the body of ${shot.shapes_account} for ${shot.damage} damage at ${shot.distance.toFixed(1)} m`;
    assert.equal(await page.textContent("#sentence"), `${MARKUP} ${action}; ${rewindText(shot)}`);
    assert.ok((await playerPixelShare(page, "eyes")) > 0.01);
    await screenshot(page, `inspector-${how}-webgl`);

    await pickFirst(page, "miss");
    const misses = shots.filter((line) => line.outcome === "miss");
    assert.equal(
      await page.textContent("#sentence"),
      `${MARKUP} missed the body of ${misses[0].shapes_account} by 2 cm; ${rewindText(misses[0])}`,
    );
    assert.equal(await eventTotal(page), misses.length);
    assert.equal(await page.locator("img").count(), 1, "the only image is the logo");
    assert.equal(await page.locator("#players td", { hasText: MARKUP }).count(), 1);
  });
}

test("a line of the shot log makes a link, and a copied link names its match", async (context) => {
  const permissions = ["clipboard-read", "clipboard-write"];
  const { page, url } = await inspect(context, file, { hash: linkTo(hit), permissions });
  assert.ok((await page.textContent("#sentence")).endsWith(rewindText(hit)));
  assert.equal(await shownTick(page), hit.tick);
  await page.click("#copy");
  await page.locator("#copy", { hasText: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${url}${linkTo(hit)}&match=${id}`);

  for (const tick of [-5, 1e12]) {
    await goToHash(page, `#tick=${tick}`);
    assert.equal(await eventTotal(page), shots.length);
  }
  await goToHash(page, "#shot=1-2-3-4");
  assert.match(await page.innerText("#error"), /no such shot/);
  await page.evaluate(() => (location.hash = "#match=abc"));
  await page.locator("#error", { hasText: "match abc, which is not among these" }).waitFor();
});

test("the filter accepts several forms of time, and an invalid time leaves the other fields working", async (context) => {
  const { page } = await inspect(context, file);
  const within = (from, to) =>
    shots.filter(({ tick }) => tick >= firstTick + from * 60 && tick < firstTick + to * 60).length;
  for (const from of ["0:02", "2s", "2 ", " 0m 2s"]) {
    await setFilter(page, { from, to: "5" });
    assert.equal(await eventTotal(page), within(2, 6), from);
  }
  await setFilter(page, { from: "0:03", to: "0:03" });
  assert.ok(within(3, 4) > 0);
  assert.equal(await eventTotal(page), within(3, 4));

  await setFilter(page, { from: "soon", to: "", account: hit.shapes_account, role: "by" });
  assert.match(await page.innerText("#problem"), /From is left out: “soon” is not a time/);
  assert.equal(await page.innerText("#events"), "Nothing matches.");
  await setFilter(page, { account: MARKUP });
  assert.equal(await eventTotal(page), shots.length);
});

test("the keys work after a click or a scrub, and stepping from a shot keeps the view zoomed in", async (context) => {
  const { page } = await inspect(context, file);
  await page.click("#play");
  await page.locator("#clock", { hasText: /0:01/ }).waitFor();
  await page.click("#play");
  await waitUntilDrawn(page);
  const paused = await shownTick(page);
  await page.keyboard.press("ArrowRight");
  await waitUntilDrawn(page);
  assert.equal(await shownTick(page), paused + 1);

  await page.click("#scrub");
  await waitUntilDrawn(page);
  const scrubbed = await shownTick(page);
  assert.ok(Math.abs(scrubbed - firstTick - 450) < 60, "a click in the middle goes to the middle");
  await page.keyboard.press("Space");
  await until(page, (from) => Number(document.querySelector("#tick").textContent.slice(5)) > from + 5, scrubbed);
  await page.keyboard.press("Space");

  const across = async () => Number((await canvasLabel(page, "plan")).match(/([\d.]+) m across/)[1]);
  const whole = await across();
  await goToHash(page, linkTo(hit));
  const close = await across();
  assert.ok(close * 2 < whole);
  await page.keyboard.press("ArrowLeft");
  await waitUntilDrawn(page);
  assert.equal(await shownTick(page), hit.tick - 1);
  assert.ok((await across()) < close * 1.5);
  assert.equal(await page.textContent("#eyes-title"), `What ${MARKUP} saw`);
});

test("a reload keeps the filter and the shot, and Back undoes Close", async (context) => {
  const { page } = await inspect(context, file);
  await setFilter(page, { account: MARKUP, from: "3s" });
  await pickFirst(page, "miss");
  const shown = async () => [
    await page.innerText("#sentence"),
    await eventTotal(page),
    await page.inputValue("[name=from]"),
  ];
  const before = await shown();
  await page.reload();
  await waitUntilDrawn(page);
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
      all
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => element.textContent.slice(0, 40)),
    );
    assert.deepEqual(cut, []);
    await screenshot(page, `inspector-${width}`);
  });
}

test("when another file is served at the same port, the page starts afresh", async (context) => {
  const { page, url, server } = await inspect(context, file, { hash: linkTo(hit) });
  server.child.kill();
  await page.locator("#error", { hasText: "does not answer" }).waitFor();
  await startTickback(context, ["inspect", fixture("duel-v1"), "--port", new URL(url).port]).line();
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

test("accounts are shown apart from the names that players chose", async (context) => {
  const config = "[tokens]\nkey_files = ['key']\n[room.arena]\nmin_players = 2\ntime_limit_s = 3\nrematch = false";
  const cwd = makeTempFolder({ "server.toml": config, key: "k".repeat(40) });
  const run = (...args) => execFileSync(TICKBACK, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
  const bot = (name, account) => {
    const token = run("token", "--config", "server.toml", "--account", account, "--room", "arena/one");
    return `[[bot]]\nname = '${name}'\ntoken = '${token}'\naim = 'center'\nexpect."closed.match_over".max = 1\n`;
  };
  const script = join(
    makeTempFolder({ script: `duration_s = 20\nroom = 'arena/one'\n${bot("Fox", "id-1")}${bot("Owl", "id-2")}` }),
    "script",
  );
  const addresses = ["--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"];
  const server = startTickback(context, ["serve", "--config", "server.toml", "--record", "kept", ...addresses], cwd);
  const address = (await server.line()).split(" ").at(-1);
  await startTickback(context, ["bots", script, "--server", address, "--insecure"]).exited;
  server.child.kill();
  await server.exited;
  assert.equal(readdirSync(join(cwd, "kept")).length, 1);

  const { page } = await inspect(context, join(cwd, "kept"));
  await page.selectOption("[name=account]", { label: "Fox (id-1)" });
  await setFilter(page, { role: "by" });
  await pickFirst(page, "hit");
  assert.match(await page.innerText("#sentence"), /^Fox hit the body of Owl /);
  assert.match(await page.innerText("#facts"), /Shooter\s+account id-1[^]*Target\s+account id-2/i);
  assert.match(await page.innerText("#players"), /Owl id-2/);
});

/** Returns a recording in whose header `word` is replaced by `other`, of the same length, with a valid checksum. */
function forgeHeader(bytes, word, other) {
  // Skip the magic bytes and each record before the first chunk (opcode 6), which holds the header.
  let at = 8;
  while (bytes[at] !== 6) at += 9 + Number(bytes.readBigUInt64LE(at + 1));
  const end = at + 9 + Number(bytes.readBigUInt64LE(at + 1));
  const records = at + 53;
  const plain = Buffer.from(decompress(bytes.subarray(records, end)));
  plain.write(other, plain.indexOf(word));
  // Store the altered records as a zstd frame with one uncompressed block.
  const frame = Buffer.from("28b52ffd0038000000", "hex");
  frame.writeUIntLE((plain.length << 3) | 1, 6, 3);
  const head = Buffer.from(bytes.subarray(0, records));
  head.writeBigUInt64LE(BigInt(44 + frame.length + plain.length), at + 1);
  head.writeUInt32LE(crc32(plain), at + 33);
  head.writeBigUInt64LE(BigInt(frame.length + plain.length), at + 45);
  return Buffer.concat([head, frame, plain, bytes.subarray(end)]);
}

test("a replay that differs says so, and where", async (context) => {
  const bytes = forgeHeader(readFileSync(fixture("arena-v1")), '"damage":20', '"damage":21');
  const { page } = await inspect(context, join(makeTempFolder({ forged: bytes }), "forged"));
  assert.match(await page.textContent("#status"), /^Replay differs in \d+$/);
  await page.click("#flaws summary");
  assert.match(await page.innerText("#flaws"), /0:\d\d.* the damage was recorded as 20, and is now 21/);
});

test("a file that was cut opens and says so", async (context) => {
  const bytes = readFileSync(file);
  const { page } = await inspect(context, join(makeTempFolder({ cut: bytes.subarray(0, bytes.length >> 1) }), "cut"));
  assert.match(await page.textContent("#flaws summary"), new RegExp(`cut short at byte ${bytes.length >> 1}`));
  assert.ok((await eventTotal(page)) > 0);
});

test("a request under another host's name is refused", async (context) => {
  const url = await startTickback(context, ["inspect", file, "--port", "0"]).line();
  const [response] = await once(get(`${url}api/overview`, { headers: { host: "elsewhere.example" } }), "response");
  response.resume();
  assert.equal(response.statusCode, 403);
  assert.match(response.headers["content-security-policy"], /default-src 'none'/);
});
