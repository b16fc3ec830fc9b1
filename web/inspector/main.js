// The entry point of the inspector's page, which plays a recorded match and explains its shots. This file loads the
// match, connects the timeline, the event list and the views, and keeps them in step with the page's address (the URL's
// fragment).

/** @import { Overview, Shot } from "./api.js" */
import { TICK_RATE, byId, findElement } from "../common/dom.js";
import { NO_POSITION, writeAddress, readAddress } from "./address.js";
import { OUTAGE_MESSAGE, selectMatch, getLevel, getMatches, getOverview, getRun, getShot } from "./api.js";
import { EventList } from "./events.js";
import { showEvidence } from "./evidence.js";
import { Excerpt } from "./excerpt.js";
import { drawFight, isFight } from "./fight.js";
import { listenToKeys } from "./keys.js";
import { showMatchMenu, showSummary } from "./summary.js";
import { Timeline } from "./timeline.js";
import { ArenaView, targetOf } from "./world.js";

/** How often the page checks that the same server is still running. */
const HEARTBEAT_MS = 1500;
/** How long before a shot the Watch button starts playback. */
const LEAD_IN_TICKS = 2 * TICK_RATE;

/**
 * Shows `error` in the page's error line.
 * @param {unknown} error
 */
function showError(error) {
  byId("error").textContent = `Cannot show that: ${error instanceof Error ? error.message : error}`;
  byId("error").hidden = false;
}

/**
 * Returns `text` as a finite number, or undefined if `text` is empty or not a number.
 * @param {?string} text
 */
const parseNumber = (text) => (text && Number.isFinite(Number(text)) ? Number(text) : undefined);

/**
 * The controller of the page for one match. The page shows either the match at the playhead, or one "open" shot, which
 * the user has chosen to have explained.
 */
class Inspector {
  /**
   * The open shot, if any.
   * @type {Shot | undefined}
   */
  #shot;
  /**
   * The ids of the players in the two first-person panels, while no shot is open.
   * @type {{follow?: number, beside?: number}}
   */
  #viewerIds = {};
  /** Whether the state has changed since the last draw began. */
  #isStale = false;
  #isDrawing = false;

  /**
   * Builds the page's parts. `match` is the key that names the match in links, `overview` describes the match, and
   * `level` is the level's mesh, with nine coordinates for each triangle.
   * @param {string} match
   * @param {Overview} overview
   * @param {Float32Array} level
   */
  constructor(match, overview, level) {
    this.match = match;
    this.report = overview.report;
    // A recording whose `view` is "bodies" is of an arena, which is a shooter.
    this.arenaView =
      overview.scenery.view === "bodies" ? new ArenaView(level, overview, () => this.redraw()) : undefined;
    this.timeline = new Timeline(overview.report, (isSettled) => this.#onPlayheadMoved(isSettled));
    this.list = new EventList(overview, {
      loaded: ({ bins }) => {
        this.timeline.bins = bins;
        this.timeline.draw();
      },
      failed: showError,
    });
    listenToKeys({
      toggle: () => this.timeline.toggle(),
      step: (ticks) => this.#step(ticks),
      close: () => this.#closeShot(),
    });
    byId("close").addEventListener("click", () => this.#closeShot());
    byId("copy").addEventListener("click", copyLink);
    byId("again").addEventListener("click", () => {
      this.timeline.seek((this.#shot?.fired ?? 0) - LEAD_IN_TICKS);
      this.timeline.toggle();
    });
    byId("viewers").addEventListener("input", () => {
      const [follow, beside] = ["#follow", "#follow-beside"].map((selector) =>
        parseNumber(findElement(selector, HTMLSelectElement).value),
      );
      this.#onPlayheadMoved(
        true,
        follow === undefined && this.#viewerIds.follow !== undefined ? {} : { follow, beside },
      );
    });
    addEventListener("hashchange", () => this.applyAddress());
    addEventListener("resize", () => this.redraw());
    byId("flaws").addEventListener("toggle", () => this.redraw());
  }

  /** Shows the shot, tick, followed players and filter that the address names. */
  async applyAddress() {
    writeAddress({ match: this.match });
    const { hash } = location;
    const wanted = readAddress();
    const link = wanted.get("shot");
    byId("error").hidden = true;
    byId("stage").ariaBusy = "true";
    const shot = link ? await getShot(link).catch((error) => void showError(error)) : undefined;
    // If the address moved on to another shot during the request, a later call shows that shot.
    if (hash !== location.hash && readAddress().get("shot") !== link) return this.redraw();
    this.#shot = shot;
    this.#viewerIds = { follow: parseNumber(wanted.get("follow")), beside: parseNumber(wanted.get("beside")) };
    const tick = shot?.tick ?? parseNumber(wanted.get("tick"));
    this.timeline.seek(tick ?? this.timeline.tick);
    this.list.reveal(shot?.fired ?? (tick === undefined ? this.report.first_tick : this.timeline.tick));
    await this.redraw();
    // In a narrow window the list is below everything else, so scroll to the part that the address is about.
    let sectionId = "stage";
    if (shot) sectionId = "verdict";
    else if (tick === undefined && wanted.has("account")) sectionId = "filter";
    byId(sectionId).scrollIntoView({ block: "nearest" });
  }

  /** Draws the latest state, at most once per animation frame. Calls that arrive during a draw are merged into one. */
  async redraw() {
    this.#isStale = true;
    if (this.#isDrawing) return;
    this.#isDrawing = true;
    byId("stage").ariaBusy = "true";
    while (this.#isStale) {
      this.#isStale = false;
      await this.#draw().catch(showError);
      await new Promise(requestAnimationFrame);
    }
    this.#isDrawing = false;
    byId("stage").ariaBusy = "false";
  }

  /**
   * Pauses, and moves the playhead by `ticks`.
   * @param {number} ticks
   */
  #step(ticks) {
    this.timeline.seek(Math.round(this.timeline.tick) + ticks);
    this.#onPlayheadMoved(true);
  }

  /** Pauses, closes any open shot, and stops following players. */
  #closeShot() {
    this.timeline.seek(Math.round(this.timeline.tick));
    this.#onPlayheadMoved(true, {});
  }

  /**
   * Closes any open shot and redraws after the playhead has moved. `isSettled` says that the playhead has come to rest,
   * so the address and the list are updated too. `viewers` are the players to follow, which default to the open shot's
   * shooter and target.
   * @param {boolean} isSettled
   * @param {{follow?: number, beside?: number}} viewers
   */
  #onPlayheadMoved(
    isSettled,
    viewers = this.#shot ? { follow: this.#shot.shooter, beside: targetOf(this.#shot) } : this.#viewerIds,
  ) {
    const addsHistoryEntry = !!this.#shot;
    this.#shot = undefined;
    this.#viewerIds = viewers;
    if (isSettled || addsHistoryEntry)
      writeAddress({ ...NO_POSITION, tick: Math.round(this.timeline.tick), ...viewers }, { addsHistoryEntry });
    if (isSettled) this.list.reveal(this.timeline.tick);
    this.redraw();
  }

  /**
   * Draws the timeline and the match. A shooter and the duel (the built-in fighting game) have their own views, and any
   * other mode is shown as JSON.
   */
  async #draw() {
    const shot = this.#shot;
    const { tick } = this.timeline;
    const position = { tick, shot, ...this.#viewerIds };
    this.timeline.draw();
    const excerpt = await Excerpt.around(this.report, shot ? [tick, shot.fired, shot.view.to] : [tick]);
    if (this.arenaView) return this.arenaView.draw(excerpt, position);
    const moment = excerpt.at(tick);
    const fight = isFight(moment?.state) ? moment.state : undefined;
    byId("fight-panel").hidden = !fight;
    byId("data-panel").hidden = !!fight;
    if (moment && fight) drawFight(excerpt, moment, fight);
    else byId("data").textContent = moment ? JSON.stringify(moment, null, 2) : "There is nothing to show at this tick.";
  }
}

/** Copies the page's URL to the clipboard, and briefly shows on the button whether that worked. */
async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "Not copied: use the address bar";
  }
  setTimeout(() => (byId("copy").textContent = "Copy link"), 2500);
}

/**
 * Polls the server for as long as the page is open. Shows an error while the server is unreachable, and calls
 * `onRecovered` when it answers again. Reloads the page if the server has restarted. Each start of the server has an
 * id, and `run` is the id from when the page loaded.
 * @param {string} run
 * @param {() => void} onRecovered
 */
async function watchServer(run, onRecovered) {
  const currentRun = await getRun().catch(showError);
  if (currentRun && currentRun !== run) {
    const { matches } = await getMatches().catch(() => ({ matches: [] }));
    if (!matches.some(({ key }) => key === readAddress().get("match")))
      history.replaceState(null, "", location.pathname);
    return location.reload();
  }
  if (currentRun && !byId("error").hidden && byId("error").textContent?.endsWith(OUTAGE_MESSAGE)) onRecovered();
  setTimeout(() => watchServer(run, onRecovered), HEARTBEAT_MS);
}

/**
 * Opens the match that the address names by key, or the newest match of the room that the address names, or else the
 * newest match of all. Throws if there is no such match.
 */
async function start() {
  const { run, matches } = await getMatches();
  const wanted = readAddress().get("match");
  const wantedRoom = readAddress().get("room");
  const listing = matches.find(({ key, room }) => key === (wanted ?? key) && room === (wantedRoom ?? room));
  /** @type {Inspector | undefined} */
  let inspector = undefined;
  watchServer(run, () => (inspector ? inspector.applyAddress() : location.reload()));
  addEventListener("hashchange", (event) => {
    if ((readAddress().get("match") ?? listing?.key) === listing?.key) return;
    event.stopImmediatePropagation();
    location.reload();
  });
  showMatchMenu(matches, listing?.key);
  if (!listing)
    throw new Error(
      wanted ? `the link is to match ${wanted}, which is not among these recordings` : "no match has been recorded yet",
    );
  selectMatch(listing.key, run);
  const [overview, level] = await Promise.all([getOverview(), getLevel()]);
  writeAddress({ match: listing.key, room: null });
  showSummary(overview, listing);
  showEvidence(overview);
  inspector = new Inspector(listing.key, overview, level);
  await inspector.applyAddress();
}

await start().catch((error) => {
  byId("status").textContent = "Not opened";
  showError(error);
});
