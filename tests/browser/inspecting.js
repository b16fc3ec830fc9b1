// Helpers for the inspector's browser tests. They record real matches with `tickback sim`, open the recordings with
// `tickback inspect`, and drive and read the page through Playwright.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, TICKBACK, makeTempFolder, openPage, startTickback } from "./harness.js";

/** Returns the path of a stored recording. */
export const fixture = (name) => join(ROOT, `tests/fixtures/${name}.mcap`);
/** Returns the text of a file, whose `path` is relative to the repository's root. */
export const readSource = (path) => readFileSync(join(ROOT, path), "utf8");

const jsonLines = (path) => readFileSync(path, "utf8").split("\n").filter(Boolean).map(JSON.parse);

/** Runs `tickback replay` on a recording, and returns the report. */
export const replay = (file) => JSON.parse(execFileSync(TICKBACK, ["replay", file, "--json"], { encoding: "utf8" }));

/**
 * Plays a bot `script` in virtual time. The server's config is either the TOML text `config` or the file at `path`.
 * Returns the first match's recording, id, result and lines of the shot log.
 */
export function record(script, { config, path, binary = TICKBACK }) {
  const cwd = makeTempFolder({ "bots.toml": script, "server.toml": config ?? "" });
  const outputs = ["--record", ".", "--shot-log", "shots", "--results", "results"];
  execFileSync(binary, ["sim", "bots.toml", "--config", path ?? "server.toml", ...outputs], { cwd, stdio: "pipe" });
  const [result] = jsonLines(join(cwd, "results"));
  const shots = jsonLines(join(cwd, "shots")).filter((shot) => shot.match_id === result.match_id);
  return { file: join(cwd, result.recording), id: result.match_id, result, shots };
}

/** Starts `tickback inspect` on `files`, opens its page at `hash`, and waits until the page is drawn. */
export async function inspect(context, files, { hash = "", ...options } = {}) {
  const server = startTickback(context, ["inspect", ...[files].flat(), "--port", "0"]);
  const url = await server.line();
  const page = await openPage(context, url + hash, { viewport: { width: 1400, height: 850 }, ...options });
  await waitUntilDrawn(page);
  return { page, url, server };
}

/** Waits until the event list has loaded and the views have been drawn. */
export async function waitUntilDrawn(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  for (const id of ["events", "stage"]) await page.locator(`#${id}[aria-busy=false]`).waitFor();
}

/** Returns the URL fragment that opens the verdict in a line of the shot log. */
export const linkTo = ({ tick, shooter, shot, pellet, further }) =>
  `#shot=${[tick, shooter, shot, pellet, ...(further ? [further] : [])].join("-")}`;

/** Changes the URL's fragment to `hash`, which must differ from the current fragment, and waits for the page. */
export async function goToHash(page, hash) {
  await page.evaluate(async (to) => {
    const changed = new Promise((done) => addEventListener("hashchange", done, { once: true }));
    location.hash = to;
    await changed;
  }, hash);
  await waitUntilDrawn(page);
}

/** Sets the filter form's `fields`, by name, and waits for the list. */
export async function setFilter(page, fields) {
  for (const [name, value] of Object.entries(fields)) {
    await page[["from", "to"].includes(name) ? "fill" : "selectOption"](`[name=${name}]`, value);
  }
  await waitUntilDrawn(page);
}

/** Filters the list by `kind`, and opens the first row. */
export async function pickFirst(page, kind) {
  await setFilter(page, { kind });
  await page.locator("#events a").first().click();
  await page.locator("#events a[aria-current=true]").first().waitFor();
  await waitUntilDrawn(page);
}

/** Returns the number of events that pass the filter. */
export const eventTotal = async (page) => Number((await page.textContent("#total")).replaceAll(",", ""));
/** Returns the tick at the playhead. */
export const shownTick = async (page) => Number((await page.textContent("#tick")).replace("tick ", ""));

/** Returns the accessible label of the canvas `id`, which lists the labels that are drawn on the canvas. */
export const canvasLabel = (page, id) => page.getAttribute(`#${id}`, "aria-label");

/**
 * Returns the fraction of the canvas's pixels that are clearly blue or red. Players have those colours, and levels do
 * not.
 */
export const playerPixelShare = (page, id) =>
  page.locator(`#${id}`).evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const isVivid = (most, least) => most > 99 && most > 1.7 * least;
    const vivid = data.filter((red, at) => at % 4 === 0 && (isVivid(data[at + 2], red) || isVivid(red, data[at + 2])));
    return vivid.length / (data.length / 4);
  });

/** Formats a length as the page does. */
export const formatDistance = (metres) =>
  metres < 0.0095
    ? `${Math.round(metres * 1000)} mm`
    : metres < 0.995
      ? `${Math.round(metres * 100)} cm`
      : `${metres.toFixed(1)} m`;
