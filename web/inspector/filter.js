// The form above the list. The address holds its values as they were typed.

/** @import { Overview } from "./api.js" */
import { TICK_RATE, byId, clock, find, words } from "../common/dom.js";
import { noteInAddress, readAddress } from "./address.js";

/** Takes out every key of the filter. */
export const UNFILTERED = { account: null, role: null, kind: null, from: null, to: null };

const form = find("#filter", HTMLFormElement);
const fields = [...form.querySelectorAll("select"), ...form.querySelectorAll("input")];

/**
 * The first and the last tick of a time such as `20`, `20s`, `1:30.5` or `1m 30s`.
 * @param {string} text
 */
function ticksOf(text) {
  const plain = text.toLowerCase().replaceAll(/\s/g, "").replace(",", ".");
  const spelt = /^(?:(\d+)h)?(?:(\d+)m(?:in)?)?(?:(\d+)(?:\.(\d*))?(?:s|sec)?)?$/;
  const parts = plain.match(/^(?:(\d+):)??(?:(\d+):)?(\d+)(?:\.(\d*))?s?$/) ?? plain.match(spelt);
  if (!parts) return null;
  const [, hours = 0, minutes = 0, seconds = 0, decimals = ""] = parts;
  const time = (Number(hours) * 60 + Number(minutes)) * 60 + Number(`${seconds}.${decimals}`);
  const [first, end] = [time, time + 10 ** -decimals.length].map((it) =>
    Math.min(Math.ceil(it * TICK_RATE - 1e-6), 2 ** 31),
  );
  return { from: first, to: Math.max(first, end - 1) };
}

export class Filter {
  /**
   * @param {Overview} overview
   * @param {() => void} changed
   */
  constructor({ report, kinds }, changed) {
    const hasShots = kinds.includes("hit");
    const counted = new Set(report.players.flatMap(({ counts }) => Object.keys(counts)));
    /** @param {string} kind */
    const title = (kind) => (counted.has(kind) ? `Near ${words(kind).toLowerCase()}` : words(kind));
    find("[name=kind]", HTMLSelectElement).append(...kinds.map((kind) => new Option(title(kind), kind)));
    const accounts = report.players.map(
      ({ account, name }) => new Option(name === account ? name : `${name} (${account})`, account),
    );
    find("[name=account]", HTMLSelectElement).append(...accounts);
    find("[name=to]", HTMLInputElement).placeholder = clock(report.last_tick - report.first_tick, 0);
    byId("role").hidden = !hasShots;
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      noteInAddress(Object.fromEntries(fields.map(({ name, value }) => [name, value])));
      changed();
    });
  }

  /** @returns {boolean} Whether that has changed it. */
  followAddress() {
    const [address, before] = [readAddress(), String(this.query())];
    for (const field of fields) field.value = address.get(field.name) ?? "";
    for (const select of form.querySelectorAll("select")) select.selectedIndex = Math.max(select.selectedIndex, 0);
    return String(this.query()) !== before;
  }

  /** A time that cannot be read is named, and left out. */
  query() {
    const query = new URLSearchParams();
    const problems = [];
    for (const field of fields) {
      const [{ name }, isGiven] = [field, field.value.trim() !== ""];
      const value = name === "from" || name === "to" ? ticksOf(field.value)?.[name] : field.value;
      field.ariaInvalid = String(isGiven && value === undefined);
      if (isGiven && value !== undefined) query.set(name, String(value));
      else if (isGiven)
        problems.push(`${words(name)} is left out: “${field.value}” is not a time such as 1:30 or 20s.`);
    }
    if (Number(query.get("from")) > Number(query.get("to") ?? Infinity)) problems.push("From is later than To.");
    Object.assign(byId("problem"), { textContent: problems.join(" "), hidden: !problems.length });
    return query;
  }
}
