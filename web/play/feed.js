// The kill feed, the chat and the banner: what the room's events say.

/** @import { ArenaEvent, Player, Rules } from "../client/types.js" */
import { byId, find, make, words } from "../common/dom.js";
import { inTeamColour, nameOf, teamName } from "../common/teams.js";

const MOST_LINES = 6;
const [FEED_MS, CHAT_MS, BANNER_MS] = [7000, 15_000, 3500];
const DEEDS = { taken: "took", dropped: "dropped", returned: "returned", captured: "captured" };

/**
 * @param {ArenaEvent} event
 * @param {{me: number, rules: Rules, players: Map<number, Player>}} room
 */
export function report(event, { me, rules, players }) {
  /** @param {?number} id */
  const name = (id) => nameOf(players.get(id ?? -1));
  if (event.type === "death") {
    const how = event.weapon === null ? event.cause : rules.weapons[event.weapon].name;
    const killer = event.by === null || event.by === event.victim ? [] : [name(event.by)];
    const line = post(
      "feed",
      FEED_MS,
      ...killer,
      ` ${how}${event.part === "head" ? ", head" : ""} ▸ `,
      name(event.victim),
    );
    line.classList.toggle("mine", event.by === me || event.victim === me);
  } else if (event.type === "flag") {
    const flag = inTeamColour(`${teamName(event.team)}'s flag`, event.team);
    const parts = () =>
      event.player === null
        ? [flag.cloneNode(true), ` was ${event.deed}`]
        : [name(event.player), ` ${DEEDS[event.deed]} `, flag.cloneNode(true)];
    post("feed", FEED_MS, ...parts());
    if (event.deed === "captured" || event.player === me) announce(...parts());
  } else if (event.type === "won") {
    announce(event.team === null ? name(event.player) : inTeamColour(teamName(event.team), event.team), " won");
  } else if (event.type === "chat") {
    const from = inTeamColour(event.name, players.get(event.from)?.team ?? null);
    post(
      "lines",
      CHAT_MS,
      event.audience === "everyone" ? "" : `(${event.audience}) `,
      from,
      ": ",
      make("bdi", event.text),
    );
  } else if (event.type === "chatRefused" || event.type === "teamRefused") note(words(event.reason));
}

/** @param {string} text */
export const note = (text) => void post("lines", CHAT_MS / 3, text);

/** @param {...(Node | string)} parts */
export function announce(...parts) {
  const line = make("span", ...parts);
  byId("banner").replaceChildren(line);
  setTimeout(() => line.remove(), BANNER_MS);
}

/**
 * Opens the box for one line of chat.
 * @param {string} prompt
 * @param {(text: string) => void} send
 */
export function askForLine(prompt, send) {
  const box = find("#say", HTMLInputElement);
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
 * @param {string} id
 * @param {number} lifeMs
 * @param {...(Node | string)} parts
 */
function post(id, lifeMs, ...parts) {
  const [list, line] = [byId(id), make("li", ...parts)];
  list.append(line);
  if (list.children.length > MOST_LINES) list.firstChild?.remove();
  setTimeout(() => line.remove(), lifeMs);
  return line;
}
