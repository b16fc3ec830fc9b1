// The shooter's text messages on the play page (the browser demo): the kill feed, the chat log with its input box, and
// the banner in the middle of the screen. shooter-game.js passes each of the room's events to `showRoomEvent`. Every
// line removes itself after a few seconds.

/** @import { ArenaEvent, Player, Rules } from "../client/types.js" */
import { byId, findElement, createElement, identifierToWords } from "../common/dom.js";
import { inTeamColour, playerNameElement, teamName } from "../common/teams.js";

const MAX_LINES = 6;
/** How long each kind of line stays on screen. */
const FEED_MS = 7000;
const CHAT_MS = 15_000;
const BANNER_MS = 3500;
/** The active verb for each flag event. The key is the event's `deed`, which is the passive verb. */
const FLAG_VERBS = { taken: "took", dropped: "dropped", returned: "returned", captured: "captured" };

/**
 * Shows a death, an event of capture the flag, a win, a line of chat, or a refused chat line or team change. Other
 * events are ignored.
 * @param {ArenaEvent} event
 * @param {{localId: number, rules: Rules, players: Map<number, Player>}} room The state of the running game. `localId`
 *   is the local player's id, and `rules` supplies the weapons' names.
 */
export function showRoomEvent(event, { localId, rules, players }) {
  /** @param {?number} id */
  const name = (id) => playerNameElement(players.get(id ?? -1));
  if (event.type === "death") {
    const weaponOrCause = event.weapon === null ? event.cause : rules.weapons[event.weapon].name;
    const killer = event.by === null || event.by === event.victim ? [] : [name(event.by)];
    const line = appendLine(
      "feed",
      FEED_MS,
      ...killer,
      ` ${weaponOrCause}${event.part === "head" ? ", head" : ""} ▸ `,
      name(event.victim),
    );
    line.classList.toggle("mine", event.by === localId || event.victim === localId);
  } else if (event.type === "flag") {
    const flag = inTeamColour(`${teamName(event.team)}'s flag`, event.team);
    // A node can be in only one place, so the feed and the banner each get their own nodes.
    const parts = () =>
      event.player === null
        ? [flag.cloneNode(true), ` was ${event.deed}`]
        : [name(event.player), ` ${FLAG_VERBS[event.deed]} `, flag.cloneNode(true)];
    appendLine("feed", FEED_MS, ...parts());
    if (event.deed === "captured" || event.player === localId) showBanner(...parts());
  } else if (event.type === "won") {
    showBanner(event.team === null ? name(event.player) : inTeamColour(teamName(event.team), event.team), " won");
  } else if (event.type === "chat") {
    const from = inTeamColour(event.name, players.get(event.from)?.team ?? null);
    appendLine(
      "lines",
      CHAT_MS,
      event.audience === "everyone" ? "" : `(${event.audience}) `,
      from,
      ": ",
      createElement("bdi", event.text),
    );
  } else if (event.type === "chatRefused" || event.type === "teamRefused")
    showChatNotice(identifierToWords(event.reason));
}

/**
 * Shows a brief line in the chat log that only the local player sees.
 * @param {string} text
 */
export const showChatNotice = (text) => void appendLine("lines", CHAT_MS / 3, text);

/**
 * Shows one line of large text, in place of any earlier banner.
 * @param {...(Node | string)} parts
 */
export function showBanner(...parts) {
  const line = createElement("span", ...parts);
  byId("banner").replaceChildren(line);
  setTimeout(() => line.remove(), BANNER_MS);
}

/**
 * Opens the chat's input box. Enter passes the text to `send`, and Escape cancels.
 * @param {string} prompt
 * @param {(text: string) => void} send
 */
export function promptForChat(prompt, send) {
  const box = findElement("#say", HTMLInputElement);
  Object.assign(box, { hidden: false, value: "", placeholder: prompt });
  box.focus();
  box.onblur = () => (box.hidden = true);
  box.onkeydown = ({ key, isComposing }) => {
    if (isComposing || (key !== "Enter" && key !== "Escape")) return;
    if (key === "Enter" && box.value.trim()) send(box.value);
    box.blur();
  };
}

/**
 * Adds a line to the list with the element id `id`, drops the oldest line if the list is full, and returns the new
 * line.
 * @param {string} id
 * @param {number} lifetimeMs
 * @param {...(Node | string)} parts
 */
function appendLine(id, lifetimeMs, ...parts) {
  const list = byId(id);
  const line = createElement("li", ...parts);
  list.append(line);
  if (list.children.length > MAX_LINES) list.firstChild?.remove();
  setTimeout(() => line.remove(), lifetimeMs);
  return line;
}
