// Joins the parts of the page, and keeps them and the address in step.

/** @import { Overview, Shot } from "./api.js" */
import { TICK_RATE, byId, find } from "../common/dom.js";
import { NOWHERE, noteInAddress, readAddress } from "./address.js";
import { OUTAGE, choose, getLevel, getMatches, getOverview, getRun, getShot } from "./api.js";
import { EventList } from "./events.js";
import { showEvidence } from "./evidence.js";
import { Excerpt } from "./excerpt.js";
import { drawFight, isFight } from "./fight.js";
import { listenToKeys } from "./keys.js";
import { offerMatches, showSummary } from "./summary.js";
import { Timeline } from "./timeline.js";
import { World, targetOf } from "./world.js";

const HEARTBEAT_MS = 1500;
const RUN_UP_TICKS = 2 * TICK_RATE;

/** @param {unknown} error */
function failed(error) {
  byId("error").textContent = `Cannot show that: ${error instanceof Error ? error.message : error}`;
  byId("error").hidden = false;
}

/** @param {?string} text */
const numberIn = (text) => (text && Number.isFinite(Number(text)) ? Number(text) : undefined);

class Inspector {
  /** @type {Shot | undefined} */
  #shot;
  /** The players through whose eyes it looks, while no shot is open. @type {{follow?: number, beside?: number}} */
  #viewers = {};
  #isStale = false;
  #isDrawing = false;

  /**
   * @param {string} match
   * @param {Overview} overview
   * @param {Float32Array} level
   */
  constructor(match, overview, level) {
    this.match = match;
    this.report = overview.report;
    this.world = overview.scenery.view === "bodies" ? new World(level, overview, () => this.redraw()) : undefined;
    this.timeline = new Timeline(overview.report, (isSettled) => this.#move(isSettled));
    this.list = new EventList(overview, {
      loaded: ({ bins }) => {
        this.timeline.bins = bins;
        this.timeline.draw();
      },
      failed,
    });
    listenToKeys({
      toggle: () => this.timeline.toggle(),
      step: (ticks) => this.#step(ticks),
      close: () => this.#close(),
    });
    byId("close").addEventListener("click", () => this.#close());
    byId("copy").addEventListener("click", copyLink);
    byId("again").addEventListener("click", () => {
      this.timeline.seek((this.#shot?.fired ?? 0) - RUN_UP_TICKS);
      this.timeline.toggle();
    });
    byId("viewers").addEventListener("input", () => {
      const [follow, beside] = ["#follow", "#follow-beside"].map((it) => numberIn(find(it, HTMLSelectElement).value));
      this.#move(true, follow === undefined && this.#viewers.follow !== undefined ? {} : { follow, beside });
    });
    addEventListener("hashchange", () => this.followAddress());
    addEventListener("resize", () => this.redraw());
    byId("flaws").addEventListener("toggle", () => this.redraw());
  }

  async followAddress() {
    noteInAddress({ match: this.match });
    const [{ hash }, wanted] = [location, readAddress()];
    const link = wanted.get("shot");
    byId("error").hidden = true;
    byId("stage").ariaBusy = "true";
    const shot = link ? await getShot(link).catch((error) => void failed(error)) : undefined;
    if (hash !== location.hash && readAddress().get("shot") !== link) return this.redraw();
    this.#shot = shot;
    this.#viewers = { follow: numberIn(wanted.get("follow")), beside: numberIn(wanted.get("beside")) };
    const tick = shot?.tick ?? numberIn(wanted.get("tick"));
    this.timeline.seek(tick ?? this.timeline.tick);
    this.list.reveal(shot?.fired ?? (tick === undefined ? this.report.first_tick : this.timeline.tick));
    await this.redraw();
    // In a narrow window, the list is under everything else.
    (shot
      ? byId("verdict")
      : tick === undefined && wanted.has("account")
        ? byId("filter")
        : byId("stage")
    ).scrollIntoView({ block: "nearest" });
  }

  /** Draws the newest state, skipping any that came and went while the last picture was being made. */
  async redraw() {
    this.#isStale = true;
    if (this.#isDrawing) return;
    this.#isDrawing = true;
    byId("stage").ariaBusy = "true";
    while (this.#isStale) {
      this.#isStale = false;
      await this.#draw().catch(failed);
      await new Promise(requestAnimationFrame);
    }
    this.#isDrawing = false;
    byId("stage").ariaBusy = "false";
  }

  /** @param {number} ticks */
  #step(ticks) {
    this.timeline.seek(Math.round(this.timeline.tick) + ticks);
    this.#move(true);
  }

  #close() {
    this.timeline.seek(Math.round(this.timeline.tick));
    this.#move(true, {});
  }

  /**
   * The playhead has moved. From an open shot, the page stays with its two players.
   * @param {boolean} isSettled Whether it has come to rest.
   * @param {{follow?: number, beside?: number}} viewers
   */
  #move(
    isSettled,
    viewers = this.#shot ? { follow: this.#shot.shooter, beside: targetOf(this.#shot) } : this.#viewers,
  ) {
    const isStep = !!this.#shot;
    [this.#shot, this.#viewers] = [undefined, viewers];
    if (isSettled || isStep)
      noteInAddress({ ...NOWHERE, tick: Math.round(this.timeline.tick), ...viewers }, { isStep });
    if (isSettled) this.list.reveal(this.timeline.tick);
    this.redraw();
  }

  async #draw() {
    const [shot, { tick }] = [this.#shot, this.timeline];
    const place = { tick, shot, ...this.#viewers };
    this.timeline.draw();
    const excerpt = await Excerpt.around(this.report, shot ? [tick, shot.fired, shot.view.to] : [tick]);
    if (this.world) return this.world.draw(excerpt, place);
    const moment = excerpt.at(tick);
    const fight = isFight(moment?.state) ? moment.state : undefined;
    [byId("fight-panel").hidden, byId("data-panel").hidden] = [!fight, !!fight];
    if (moment && fight) drawFight(excerpt, moment, fight);
    else byId("data").textContent = moment ? JSON.stringify(moment, null, 2) : "There is nothing to show at this tick.";
  }
}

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
 * Says when the server is gone, and starts afresh when another has taken its place.
 * @param {string} run
 * @param {() => void} recovered
 */
async function watchServer(run, recovered) {
  const now = await getRun().catch(failed);
  if (now && now !== run) {
    const { matches } = await getMatches().catch(() => ({ matches: [] }));
    if (!matches.some(({ key }) => key === readAddress().get("match")))
      history.replaceState(null, "", location.pathname);
    return location.reload();
  }
  if (now && !byId("error").hidden && byId("error").textContent?.endsWith(OUTAGE)) recovered();
  setTimeout(() => watchServer(run, recovered), HEARTBEAT_MS);
}

async function start() {
  const { run, matches } = await getMatches();
  const [wanted, inRoom] = [readAddress().get("match"), readAddress().get("room")];
  const listed = matches.find(({ key, room }) => key === (wanted ?? key) && room === (inRoom ?? room));
  /** @type {Inspector | undefined} */
  let inspector = undefined;
  watchServer(run, () => (inspector ? inspector.followAddress() : location.reload()));
  addEventListener("hashchange", (event) => {
    if ((readAddress().get("match") ?? listed?.key) === listed?.key) return;
    event.stopImmediatePropagation();
    location.reload();
  });
  offerMatches(matches, listed?.key);
  if (!listed)
    throw new Error(
      wanted ? `the link is to match ${wanted}, which is not among these recordings` : "no match has been recorded yet",
    );
  choose(listed.key, run);
  const [overview, level] = await Promise.all([getOverview(), getLevel()]);
  noteInAddress({ match: listed.key, room: null });
  showSummary(overview, listed);
  showEvidence(overview);
  inspector = new Inspector(listed.key, overview, level);
  await inspector.followAddress();
}

await start().catch((error) => {
  byId("status").textContent = "Not opened";
  failed(error);
});
