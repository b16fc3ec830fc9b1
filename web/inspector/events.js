// The list of events in the inspector, which is the web page that plays a recorded match back. An event is a shot (a
// `Row`), or else a `Mark`: a death, or an event that the game mode reports, such as a desync. The server filters the
// events and sends one page at a time. Each row is a link that changes the page's address (the URL's fragment) to open
// that event.

/** @import { Events, Mark, Overview, Row } from "./api.js" */
import {
  byId,
  formatMatchTime,
  formatCount,
  findElement,
  formatDistance,
  createElement,
  identifierToWords,
} from "../common/dom.js";
import { NO_POSITION, addressWith, readAddress } from "./address.js";
import { getEvents } from "./api.js";
import { Filter } from "./filter.js";

const earlierButton = findElement("#earlier", HTMLButtonElement);
const laterButton = findElement("#later", HTMLButtonElement);

/**
 * Returns the tick at which an event is listed. A shot is listed at the tick when it was fired.
 * @param {Row | Mark} event
 */
export const tickOf = (event) => ("fired" in event ? event.fired : event.tick);

/**
 * Returns the shooter's id and the shot's number from `link`, which has the form `TICK-SHOOTER-SHOT-PELLET`. A link
 * names one verdict (the server's judgement of a pellet), and all verdicts of one shot give the same key.
 * @param {?string} link
 */
const shotKey = (link) => link?.split("-").slice(1, 3).join();

/** The list, its paging buttons and its filter form. */
export class EventList {
  /**
   * Connects the list's controls. `overview` describes the match. `listener` is told of each page that is shown and of
   * each request that fails.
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
    /** The number of the latest request. Responses to earlier requests are ignored. */
    this.latestRequest = 0;
    /** The tick to scroll to if the address names none of the rows. */
    this.scrollTick = 0;
    this.filter = new Filter(overview, () => this.load({ offset: 0 }));
    this.hasShots = overview.kinds.includes("hit");
    earlierButton.addEventListener("click", () => this.turnPage(-1));
    laterButton.addEventListener("click", () => this.turnPage(1));
  }

  /**
   * Moves forwards by `pages`, or backwards if `pages` is negative.
   * @param {number} pages
   */
  turnPage(pages) {
    if (this.page) this.load({ offset: this.page.offset + pages * this.page.page_rows });
  }

  /**
   * Scrolls to `tick`. Loads the page that holds `tick` first, unless that page is shown and the filter is unchanged.
   * @param {number} tick
   */
  reveal(tick) {
    const rows = this.page?.rows ?? [];
    this.scrollTick = tick;
    const isShown = rows.length && tickOf(rows[0]) <= tick && tick <= tickOf(rows[rows.length - 1]);
    if (!this.filter.applyAddress() && isShown) return this.highlight();
    this.load({ near: Math.round(tick - this.firstTick) });
  }

  /**
   * Requests and shows the page that holds the event number `offset`, or the time `near` in ticks from the start.
   * @param {{offset: number} | {near: number}} where
   */
  load(where) {
    const query = this.filter.query();
    for (const [name, value] of Object.entries(where)) query.set(name, String(value));
    if ("offset" in where) this.scrollTick = 0;
    const request = ++this.latestRequest;
    byId("events").ariaBusy = "true";
    byId("list-title").textContent = query.get("kind") === "death" ? "Deaths" : this.hasShots ? "Shots" : "Events";
    getEvents(query).then(
      (page) => request === this.latestRequest && this.show(page),
      (error) => {
        // Clear the list, so that the old rows are not taken for the results of the new filter.
        if (request === this.latestRequest)
          this.show({ total: 0, offset: 0, page_rows: 1, rows: [], bins: {} }, "Not loaded.");
        this.listener.failed(error);
      },
    );
  }

  /**
   * Replaces the rows with those of `page`, or with `emptyText` if the page is empty.
   * @param {Events} page
   */
  show(page, emptyText = "Nothing matches.") {
    this.page = page;
    const { total, offset, rows } = page;
    byId("total").textContent = formatCount(total);
    byId("range").textContent = total ? `${formatCount(offset + 1)}–${formatCount(offset + rows.length)}` : "";
    earlierButton.disabled = offset === 0;
    laterButton.disabled = offset + page.page_rows >= total;
    const list = byId("events");
    list.replaceChildren(...(rows.length ? rows.map((row) => this.makeRow(row)) : [createElement("p", emptyText)]));
    Object.assign(list, { scrollTop: 0, ariaBusy: "false" });
    this.highlight();
    this.listener.loaded(page);
  }

  /**
   * Returns the link element for an event. The link opens the shot, or else moves the playhead to the event. For a
   * death, the link also chooses the players of the two first-person panels, `follow` and `beside`.
   * @param {Row | Mark} event
   */
  makeRow(event) {
    const [title, summary, detail] = this.textsOf(event);
    const time = formatMatchTime(tickOf(event) - this.firstTick, 2);
    const row = createElement(
      "a",
      createElement("span", title),
      createElement("small", time),
      createElement("small", summary),
      createElement("small", detail),
    );
    const death = "death" in event ? event.death : undefined;
    const shot = "link" in event ? event.link : death?.link;
    const viewers =
      !death || death.killer === null ? { follow: death?.victim } : { follow: death.killer, beside: death.victim };
    row.href = addressWith({ ...NO_POSITION, ...(shot ? { shot } : { tick: event.tick, ...viewers }) });
    row.title = "sentence" in event ? event.sentence : "";
    row.dataset.kind = "outcome" in event ? event.outcome : event.kind;
    return row;
  }

  /**
   * Returns a row's three texts: the player's name, a summary of the event, and how far lag compensation rewound a
   * shot. A shot is "clamped" if the server limited that rewind.
   * @param {Row | Mark} event
   */
  textsOf(event) {
    if ("link" in event) {
      const weapon = this.weapons.length > 1 ? ` · ${this.weapons[event.weapon]?.name}` : "";
      return [
        event.name + weapon,
        summariseShot(event) + (event.clamp ? " · clamped" : ""),
        `${Math.round(event.rewind_ms)} ms back`,
      ];
    }
    if (event.death) return [event.death.name, `Killed by ${event.death.by}`, ""];
    return [
      this.names.get(event.account ?? "") ?? event.account ?? "",
      identifierToWords(event.kind).replace(/s$/, ""),
      "",
    ];
  }

  /**
   * Highlights the row that the address names and scrolls to that row. If the address names no row, scrolls to the
   * first row at or after `scrollTick`.
   */
  highlight() {
    const list = byId("events");
    const rows = [...byId("events").querySelectorAll("a")];
    /** @param {URLSearchParams} address */
    const positionKey = (address) => shotKey(address.get("shot")) ?? address.get("tick");
    for (const row of rows)
      row.ariaCurrent = String(positionKey(new URLSearchParams(row.hash.slice(1))) === positionKey(readAddress()));
    const next = this.page?.rows.findIndex((event) => tickOf(event) >= this.scrollTick) ?? 0;
    const rowBounds = (rows.find((row) => row.ariaCurrent === "true") ?? rows[next])?.getBoundingClientRect();
    const { top, bottom, height } = list.getBoundingClientRect();
    if (rowBounds && (rowBounds.top < top || rowBounds.bottom > bottom))
      list.scrollTop += rowBounds.top - top - Math.floor(height / rowBounds.height / 2) * rowBounds.height;
  }
}

/**
 * Returns a few words on a shot's result, such as "Missed Bo by 3 cm". `subject` is the body that the shot hit or came
 * closest to, and a void shot is one that a game rule refused. `is_met` says that the shot touched a body, `is_near`
 * that `miss_by` measures an error of aim, and `short_by` how far the subject was out of range.
 * @param {Row} shot
 */
function summariseShot({
  kind,
  subject,
  miss_by,
  short_by,
  void_reason,
  pellets,
  hits,
  killed,
  cause,
  is_met,
  is_near,
}) {
  const pelletCount = pellets > 1 ? `, ${hits} of ${pellets}` : "";
  if (killed.length) return `Killed ${killed.join(", ")}${pelletCount}`;
  if (void_reason) return `Void: ${identifierToWords(void_reason).toLowerCase()}`;
  if (!subject) return "Missed";
  if (kind === "hit")
    return `Hit ${subject.name}${pelletCount || `, ${cause === "blast" ? cause : subject.part_name}`}`;
  if (kind === "blocked") return is_met ? `Met ${subject.name}, an ally` : `Blocked from ${subject.name}`;
  if (short_by !== null) return `${formatDistance(short_by)} short of ${subject.name}`;
  return is_near ? `Missed ${subject.name} by ${formatDistance(miss_by ?? 0)}` : `Missed ${subject.name}`;
}
