// Records real matches, and opens them with `tickback inspect`.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, TICKBACK, folder, open, start } from "./harness.js";

export const fixture = (name) => join(ROOT, `tests/fixtures/${name}.mcap`);
export const source = (path) => readFileSync(join(ROOT, path), "utf8");

const jsonLines = (path) => readFileSync(path, "utf8").split("\n").filter(Boolean).map(JSON.parse);

export const replay = (file) => JSON.parse(execFileSync(TICKBACK, ["replay", file, "--json"], { encoding: "utf8" }));

/** Plays a bot script in virtual time, and gives its first match with that match's lines of the shot log. */
export function record(script, { config, path, binary = TICKBACK }) {
  const cwd = folder({ "bots.toml": script, "server.toml": config ?? "" });
  const outputs = ["--record", ".", "--shot-log", "shots", "--results", "results"];
  execFileSync(binary, ["sim", "bots.toml", "--config", path ?? "server.toml", ...outputs], { cwd, stdio: "pipe" });
  const [result] = jsonLines(join(cwd, "results"));
  const shots = jsonLines(join(cwd, "shots")).filter((shot) => shot.match_id === result.match_id);
  return { file: join(cwd, result.recording), id: result.match_id, result, shots };
}

export async function inspect(context, files, { hash = "", ...options } = {}) {
  const server = start(context, ["inspect", ...[files].flat(), "--port", "0"]);
  const url = await server.line();
  const page = await open(context, url + hash, { viewport: { width: 1400, height: 850 }, ...options });
  await settled(page);
  return { page, url, server };
}

export async function settled(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  for (const id of ["events", "stage"]) await page.locator(`#${id}[aria-busy=false]`).waitFor();
}

export const linkTo = ({ tick, shooter, shot, pellet, further }) =>
  `#shot=${[tick, shooter, shot, pellet, ...(further ? [further] : [])].join("-")}`;

export async function go(page, hash) {
  await page.evaluate(async (to) => {
    const changed = new Promise((done) => addEventListener("hashchange", done, { once: true }));
    location.hash = to;
    await changed;
  }, hash);
  await settled(page);
}

export async function filter(page, fields) {
  for (const [name, value] of Object.entries(fields)) {
    await page[["from", "to"].includes(name) ? "fill" : "selectOption"](`[name=${name}]`, value);
  }
  await settled(page);
}

/** Filters the list by a kind, and opens its first row. */
export async function pickFirst(page, kind) {
  await filter(page, { kind });
  await page.locator("#events a").first().click();
  await page.locator("#events a[aria-current=true]").first().waitFor();
  await settled(page);
}

export const total = async (page) => Number((await page.textContent("#total")).replaceAll(",", ""));
export const tickOf = async (page) => Number((await page.textContent("#tick")).replace("tick ", ""));

/** What a picture says of itself: all that it has written. */
export const caption = (page, id) => page.getAttribute(`#${id}`, "aria-label");

/** The share of a picture's pixels that are clearly blue or red, as players are and no level is. */
export const bodyShare = (page, id) =>
  page.locator(`#${id}`).evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const isVivid = (most, least) => most > 99 && most > 1.7 * least;
    const vivid = data.filter((red, at) => at % 4 === 0 && (isVivid(data[at + 2], red) || isVivid(red, data[at + 2])));
    return vivid.length / (data.length / 4);
  });

/** A length as the page writes it. */
export const length = (metres) =>
  metres < 0.0095
    ? `${Math.round(metres * 1000)} mm`
    : metres < 0.995
      ? `${Math.round(metres * 100)} cm`
      : `${metres.toFixed(1)} m`;
