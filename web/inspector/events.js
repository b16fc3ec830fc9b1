// The list of shots or marks, one page at a time. The server filters it.

/** @import { Events, Mark, Overview, Row } from "./api.js" */
import { byId, clock, count, find, length, make, words } from "../common/dom.js";
import { NOWHERE, addressWith, readAddress } from "./address.js";
import { getEvents } from "./api.js";
import { Filter } from "./filter.js";

const earlier = find("#earlier", HTMLButtonElement);
const later = find("#later", HTMLButtonElement);

/** @param {Row | Mark} event A shot is listed when it was fired. */
export const tickOf = (event) => ("fired" in event ? event.fired : event.tick);

/** @param {?string} link That which the links of all the verdicts of one shot share. */
const shotOf = (link) => link?.split("-").slice(1, 3).join();

export class EventList {
  /**
   * @param {Overview} overview
   * @param {{loaded: (events: Events) => void, failed: (error: unknown) => void}} listener
   */
  constructor(overview, listener) {
    this.firstTick = overview.report.first_tick;
    this.weapons = overview.scenery.rules?.weapons ?? [];
    this.names = new Map(overview.report.players.map(({ account, name }) => [account, name]));
    this.listener = listener;
    /** @type {Events | undefined} */
    this.page = undefined;
    this.requests = 0;
    this.near = 0;
    this.filter = new Filter(overview, () => this.load({ offset: 0 }));
    this.hasShots = overview.kinds.includes("hit");
    earlier.addEventListener("click", () => this.turn(-1));
    later.addEventListener("click", () => this.turn(1));
  }

  /** @param {number} pages */
  turn(pages) {
    if (this.page) this.load({ offset: this.page.offset + pages * this.page.page_rows });
  }

  /** @param {number} tick Turns to the page that holds it, unless that is the one shown. */
  reveal(tick) {
    const rows = this.page?.rows ?? [];
    this.near = tick;
    const isShown = rows.length && tickOf(rows[0]) <= tick && tick <= tickOf(rows[rows.length - 1]);
    if (!this.filter.followAddress() && isShown) return this.highlight();
    this.load({ near: Math.round(tick - this.firstTick) });
  }

  /** @param {{offset: number} | {near: number}} where */
  load(where) {
    const query = this.filter.query();
    for (const [name, value] of Object.entries(where)) query.set(name, String(value));
    if ("offset" in where) this.near = 0;
    const request = ++this.requests;
    byId("events").ariaBusy = "true";
    byId("list-title").textContent = query.get("kind") === "death" ? "Deaths" : this.hasShots ? "Shots" : "Events";
    getEvents(query).then(
      (page) => request === this.requests && this.show(page),
      (error) => {
        // The old rows must not stand under the new filter.
        if (request === this.requests)
          this.show({ total: 0, offset: 0, page_rows: 1, rows: [], bins: {} }, "Not loaded.");
        this.listener.failed(error);
      },
    );
  }

  /** @param {Events} page */
  show(page, otherwise = "Nothing matches.") {
    const { total, offset, rows } = (this.page = page);
    byId("total").textContent = count(total);
    byId("range").textContent = total ? `${count(offset + 1)}–${count(offset + rows.length)}` : "";
    [earlier.disabled, later.disabled] = [offset === 0, offset + page.page_rows >= total];
    const list = byId("events");
    list.replaceChildren(...(rows.length ? rows.map((row) => this.row(row)) : [make("p", otherwise)]));
    Object.assign(list, { scrollTop: 0, ariaBusy: "false" });
    this.highlight();
    this.listener.loaded(page);
  }

  /** @param {Row | Mark} event */
  row(event) {
    const [who, what, detail] = this.textsOf(event);
    const time = clock(tickOf(event) - this.firstTick, 2);
    const row = make("a", make("span", who), make("small", time), make("small", what), make("small", detail));
    const death = "death" in event ? event.death : undefined;
    const shot = "link" in event ? event.link : death?.link;
    const viewers =
      !death || death.killer === null ? { follow: death?.victim } : { follow: death.killer, beside: death.victim };
    row.href = addressWith({ ...NOWHERE, ...(shot ? { shot } : { tick: event.tick, ...viewers }) });
    row.title = "sentence" in event ? event.sentence : "";
    row.dataset.kind = "outcome" in event ? event.outcome : event.kind;
    return row;
  }

  /** @param {Row | Mark} event */
  textsOf(event) {
    if ("link" in event) {
      const weapon = this.weapons.length > 1 ? ` · ${this.weapons[event.weapon]?.name}` : "";
      return [
        event.name + weapon,
        gist(event) + (event.clamp ? " · clamped" : ""),
        `${Math.round(event.rewind_ms)} ms back`,
      ];
    }
    if (event.death) return [event.death.name, `Killed by ${event.death.by}`, ""];
    return [this.names.get(event.account ?? "") ?? event.account ?? "", words(event.kind).replace(/s$/, ""), ""];
  }

  /** Marks the row that the address names, and scrolls to it, or else to the first that is not before `this.near`. */
  highlight() {
    const [list, rows] = [byId("events"), [...byId("events").querySelectorAll("a")]];
    /** @param {URLSearchParams} address */
    const placeOf = (address) => shotOf(address.get("shot")) ?? address.get("tick");
    for (const row of rows)
      row.ariaCurrent = String(placeOf(new URLSearchParams(row.hash.slice(1))) === placeOf(readAddress()));
    const next = this.page?.rows.findIndex((event) => tickOf(event) >= this.near) ?? 0;
    const at = (rows.find((row) => row.ariaCurrent === "true") ?? rows[next])?.getBoundingClientRect();
    const { top, bottom, height } = list.getBoundingClientRect();
    if (at && (at.top < top || at.bottom > bottom))
      list.scrollTop += at.top - top - Math.floor(height / at.height / 2) * at.height;
  }
}

/** @param {Row} shot */
function gist({ kind, subject, miss_by, short_by, void_reason, pellets, hits, killed, cause, is_met, is_near }) {
  const pattern = pellets > 1 ? `, ${hits} of ${pellets}` : "";
  if (killed.length) return `Killed ${killed.join(", ")}${pattern}`;
  if (void_reason) return `Void: ${words(void_reason).toLowerCase()}`;
  if (!subject) return "Missed";
  if (kind === "hit") return `Hit ${subject.name}${pattern || `, ${cause === "blast" ? cause : subject.part_name}`}`;
  if (kind === "blocked") return is_met ? `Met ${subject.name}, an ally` : `Blocked from ${subject.name}`;
  if (short_by !== null) return `${length(short_by)} short of ${subject.name}`;
  return is_near ? `Missed ${subject.name} by ${length(miss_by ?? 0)}` : `Missed ${subject.name}`;
}
