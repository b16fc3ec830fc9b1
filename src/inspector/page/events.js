// The list of shots or marks, one page at a time. The server filters it.

/** @import { Events, Mark, Overview, Shot } from "./api.js" */
import { getEvents } from "./api.js";
import { TICK_RATE, byId, clock, count, find, length, make, words } from "./dom.js";

const form = find("#filter", HTMLFormElement);
const earlier = find("#earlier", HTMLButtonElement);
const later = find("#later", HTMLButtonElement);

export class EventList {
  /**
   * @param {Overview} overview
   * @param {{loaded: (events: Events) => void, failed: (error: unknown) => void}} listener
   */
  constructor({ report, kinds }, listener) {
    this.firstTick = report.first_tick;
    this.listener = listener;
    /** @type {Events | undefined} */
    this.page = undefined;
    this.requests = 0;
    this.near = 0;
    const hasShots = kinds.includes("hit");
    byId("list-title").textContent = hasShots ? "Shots" : "Events";
    const offered = hasShots ? [...kinds, "clamped", "behind_cover"] : kinds;
    find("[name=kind]", HTMLSelectElement).append(...offered.map((kind) => new Option(words(kind), kind)));
    const accounts = report.players.map(({ account }) => new Option(account, account));
    find("[name=account]", HTMLSelectElement).append(...accounts);
    find("[name=to]", HTMLInputElement).placeholder = clock(report.last_tick - report.first_tick, 0);
    form.addEventListener("input", () => form.checkValidity() && this.load({ offset: 0 }));
    form.addEventListener("submit", (event) => event.preventDefault());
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
    if (rows.length && rows[0].tick <= tick && tick <= rows[rows.length - 1].tick) return this.highlight();
    this.load({ near: Math.round(tick - this.firstTick) });
  }

  /** @param {{offset: number} | {near: number}} where */
  load(where) {
    const query = new URLSearchParams(Object.entries(where).map(([name, value]) => [name, String(value)]));
    for (const [name, value] of new FormData(form)) {
      const ticks =
        String(value)
          .split(":")
          .reduce((sum, part) => sum * 60 + Number(part), 0) * TICK_RATE;
      if (name !== "from" && name !== "to") value && query.set(name, String(value));
      else if (value && ticks >= 0) query.set(name, String(Math.min(Math.round(ticks), 2 ** 32 - 1)));
    }
    if ("offset" in where) this.near = 0;
    const request = ++this.requests;
    byId("events").ariaBusy = "true";
    getEvents(query).then((page) => request === this.requests && this.show(page), this.listener.failed);
  }

  /** @param {Events} page */
  show(page) {
    const { total, offset, rows } = (this.page = page);
    byId("total").textContent = count(total);
    byId("range").textContent = total ? `${count(offset + 1)}–${count(offset + rows.length)}` : "";
    [earlier.disabled, later.disabled] = [offset === 0, offset + page.page_rows >= total];
    const list = byId("events");
    list.replaceChildren(...(rows.length ? rows.map((row) => this.row(row)) : [make("p", "Nothing matches.")]));
    Object.assign(list, { scrollTop: 0, ariaBusy: "false" });
    this.highlight();
    this.listener.loaded(page);
  }

  /** @param {Shot | Mark} event */
  row(event) {
    const time = make("small", clock(event.tick - this.firstTick, 2));
    const row = make("a", make("span", "link" in event ? event.name : event.account), time);
    if ("link" in event)
      row.append(make("small", gist(event)), make("small", `${Math.round(event.rewind_ms)} ms back`));
    else row.append(make("small", words(event.kind).replace(/s$/, "")));
    row.href = "link" in event ? `#shot=${event.link}` : `#tick=${event.tick}`;
    row.dataset.kind = event.kind;
    return row;
  }

  /** Marks the row that the address names, and scrolls to it, or else to the first that is not before `this.near`. */
  highlight() {
    const [list, rows] = [byId("events"), [...byId("events").querySelectorAll("a")]];
    for (const row of rows) row.ariaCurrent = String(row.hash === location.hash);
    const next = this.page?.rows.findIndex((event) => event.tick >= this.near) ?? 0;
    const at = (rows.find((row) => row.hash === location.hash) ?? rows[next])?.getBoundingClientRect();
    const { top, bottom, height } = list.getBoundingClientRect();
    if (at && (at.top < top || at.bottom > bottom))
      list.scrollTop += at.top - top - Math.floor(height / at.height / 2) * at.height;
  }
}

/** @param {Shot} shot */
function gist({ kind, subject, miss_by, muzzle, void_reason, clamp }) {
  const clamped = clamp ? " · clamped" : "";
  if (void_reason) return `Void: ${words(void_reason).toLowerCase()}${clamped}`;
  if (!subject || (muzzle && kind === "miss")) return `Missed${clamped}`;
  if (kind === "hit") return `Hit ${subject.name}, ${subject.part_name}${clamped}`;
  return (
    (kind === "miss" ? `Missed ${subject.name} by ${length(miss_by ?? 0)}` : `Blocked from ${subject.name}`) + clamped
  );
}
