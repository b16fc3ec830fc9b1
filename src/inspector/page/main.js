// Joins the parts of the page. The address says what is shown: `#shot=LINK`, or `#tick=N`.

/** @import { Overview, Shot } from "./api.js" */
import { Excerpt, getLevel, getOverview, getShot } from "./api.js";
import { byId } from "./dom.js";
import { EventList } from "./events.js";
import { drawFight, isFight } from "./fight.js";
import { showSummary } from "./summary.js";
import { Timeline } from "./timeline.js";
import { World } from "./world.js";

/** @param {unknown} error */
function failed(error) {
  byId("error").textContent = `Cannot show that: ${error instanceof Error ? error.message : error}`;
  byId("error").hidden = false;
}

class Inspector {
  /**
   * @param {Overview} overview
   * @param {Float32Array} level
   */
  constructor(overview, level) {
    this.report = overview.report;
    /** @type {Shot | undefined} */
    this.shot = undefined;
    this.stale = this.drawing = false;
    this.world =
      overview.scenery.view === "bodies" ? new World(level, overview.scenery, () => this.redraw()) : undefined;
    this.timeline = new Timeline(overview.report, (settled) => this.leaveShot(settled));
    this.list = new EventList(overview, {
      loaded: ({ bins }) => {
        this.timeline.bins = bins;
        this.timeline.draw();
      },
      failed,
    });
    byId("close").addEventListener("click", () => this.leaveShot(true));
    byId("copy").addEventListener("click", () => navigator.clipboard.writeText(location.href).catch(failed));
    addEventListener("hashchange", () => this.follow());
    addEventListener("resize", () => this.redraw());
    addEventListener("keydown", (event) => this.press(event));
    byId("flaws").addEventListener("toggle", () => this.redraw());
  }

  /** Shows what the address names. */
  async follow() {
    const { hash } = location;
    const wanted = new URLSearchParams(hash.slice(1));
    const link = wanted.get("shot");
    byId("error").hidden = true;
    const shot = link ? await getShot(link).catch((error) => void failed(error)) : undefined;
    if (hash !== location.hash) return;
    this.shot = shot;
    this.timeline.seek(shot?.tick ?? (Number(wanted.get("tick")) || 0));
    this.list.reveal(this.timeline.tick);
    this.redraw();
  }

  /** @param {boolean} settled Whether the playhead has come to rest. */
  leaveShot(settled) {
    this.shot = undefined;
    if (settled) {
      history.replaceState(null, "", `#tick=${Math.round(this.timeline.tick)}`);
      this.list.reveal(this.timeline.tick);
    }
    this.redraw();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const inControl = event.target instanceof Element && event.target.matches("input, select, button, summary");
    if (event.altKey || event.ctrlKey || event.metaKey || (inControl && event.key !== "Escape")) return;
    const step = { ArrowLeft: -1, ArrowRight: 1, Escape: 0 }[event.key];
    if (event.key === " ") {
      this.timeline.toggle();
    } else if (step !== undefined) {
      this.timeline.seek(Math.round(this.timeline.tick) + step);
      this.leaveShot(true);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** Draws the newest state, skipping any that came and went while the last picture was being made. */
  async redraw() {
    this.stale = true;
    if (this.drawing) return;
    this.drawing = true;
    byId("stage").ariaBusy = "true";
    while (this.stale) {
      this.stale = false;
      await this.draw().catch(failed);
      await new Promise(requestAnimationFrame);
    }
    this.drawing = false;
    byId("stage").ariaBusy = "false";
  }

  async draw() {
    const [{ shot }, { tick }] = [this, this.timeline];
    this.timeline.draw();
    const excerpt = await Excerpt.around(this.report, tick);
    if (this.world) return this.world.draw(excerpt, tick, shot);
    const moment = excerpt.at(tick);
    const fight = isFight(moment?.state) ? moment.state : undefined;
    [byId("fight-panel").hidden, byId("data-panel").hidden] = [!fight, !!fight];
    if (moment && fight) drawFight(excerpt, moment, fight);
    else byId("data").textContent = moment ? JSON.stringify(moment, null, 2) : "There is nothing to show at this tick.";
  }
}

try {
  const [overview, level] = await Promise.all([getOverview(), getLevel()]);
  showSummary(overview);
  await new Inspector(overview, level).follow();
} catch (error) {
  failed(error);
}
