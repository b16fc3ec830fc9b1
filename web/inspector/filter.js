// The form that filters the inspector's list of events by account, role, kind and time. The inspector is the web page
// that plays a recorded match back. The role says whether the account caused an event or was its target. The page's
// address (the URL's fragment) holds the form's values as they were typed, and `Filter.query` converts the values for
// the server.

/** @import { Overview } from "./api.js" */
import { TICK_RATE, byId, formatMatchTime, findElement, identifierToWords } from "../common/dom.js";
import { writeAddress, readAddress } from "./address.js";

/** The changes that remove every key of the filter from the address. */
export const NO_FILTER = { account: null, role: null, kind: null, from: null, to: null };

const form = findElement("#filter", HTMLFormElement);
const fields = [...form.querySelectorAll("select"), ...form.querySelectorAll("input")];

/**
 * Parses a time such as `20`, `20s`, `1:30.5` or `1m 30s`. Returns the first and last tick, from the start of the
 * match, that the time covers at its precision: `20` covers a whole second. Returns null if `text` is not a time.
 * @param {string} text
 */
function parseTimeRange(text) {
  const normalised = text.toLowerCase().replaceAll(/\s/g, "").replace(",", ".");
  const unitsPattern = /^(?:(\d+)h)?(?:(\d+)m(?:in)?)?(?:(\d+)(?:\.(\d*))?(?:s|sec)?)?$/;
  const parts = normalised.match(/^(?:(\d+):)??(?:(\d+):)?(\d+)(?:\.(\d*))?s?$/) ?? normalised.match(unitsPattern);
  if (!parts) return null;
  const [, hours = 0, minutes = 0, seconds = 0, decimals = ""] = parts;
  const time = (Number(hours) * 60 + Number(minutes)) * 60 + Number(`${seconds}.${decimals}`);
  const [first, end] = [time, time + 10 ** -decimals.length].map((bound) =>
    Math.min(Math.ceil(bound * TICK_RATE - 1e-6), 2 ** 31),
  );
  return { from: first, to: Math.max(first, end - 1) };
}

/** The filter form, which is kept in step with the address. */
export class Filter {
  /**
   * Fills the form's menus with the match's accounts and kinds of event. A kind that is one of the game mode's
   * counters, such as late inputs, selects the shots that were fired near a counted moment. `onChange` is called
   * whenever the user edits the form.
   * @param {Overview} overview
   * @param {() => void} onChange
   */
  constructor({ report, kinds }, onChange) {
    const hasShots = kinds.includes("hit");
    const counterNames = new Set(report.players.flatMap(({ counts }) => Object.keys(counts)));
    /** @param {string} kind */
    const title = (kind) =>
      counterNames.has(kind) ? `Near ${identifierToWords(kind).toLowerCase()}` : identifierToWords(kind);
    findElement("[name=kind]", HTMLSelectElement).append(...kinds.map((kind) => new Option(title(kind), kind)));
    const accounts = report.players.map(
      ({ account, name }) => new Option(name === account ? name : `${name} (${account})`, account),
    );
    findElement("[name=account]", HTMLSelectElement).append(...accounts);
    findElement("[name=to]", HTMLInputElement).placeholder = formatMatchTime(report.last_tick - report.first_tick, 0);
    byId("role").hidden = !hasShots;
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      writeAddress(Object.fromEntries(fields.map(({ name, value }) => [name, value])));
      onChange();
    });
  }

  /**
   * Sets the form's fields from the address, and returns whether that changed the filter.
   * @returns {boolean}
   */
  applyAddress() {
    const address = readAddress();
    const before = String(this.query());
    for (const field of fields) field.value = address.get(field.name) ?? "";
    for (const select of form.querySelectorAll("select")) select.selectedIndex = Math.max(select.selectedIndex, 0);
    return String(this.query()) !== before;
  }

  /**
   * Returns the filter as query parameters for the server, with times in ticks from the match's start. An invalid time
   * is left out, and a message says so.
   */
  query() {
    const query = new URLSearchParams();
    const problems = [];
    for (const field of fields) {
      const { name } = field;
      const isGiven = field.value.trim() !== "";
      const value = name === "from" || name === "to" ? parseTimeRange(field.value)?.[name] : field.value;
      field.ariaInvalid = String(isGiven && value === undefined);
      if (isGiven && value !== undefined) query.set(name, String(value));
      else if (isGiven)
        problems.push(`${identifierToWords(name)} is left out: “${field.value}” is not a time such as 1:30 or 20s.`);
    }
    if (Number(query.get("from")) > Number(query.get("to") ?? Infinity)) problems.push("From is later than To.");
    Object.assign(byId("problem"), { textContent: problems.join(" "), hidden: !problems.length });
    return query;
  }
}
