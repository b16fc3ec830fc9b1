// The shooter's world-space labels: a name tag over each nearby ally, and a marker with a distance over each flag. The
// labels are HTML elements over the canvas, so they show through walls. shooter-game.js calls `showMarkers` in each
// frame.

/** @import { Player, Scene } from "../client/types.js" */
/** @import { Camera } from "../common/camera.js" */
import { byId, createElement } from "../common/dom.js";
import { add, magnitude, sub } from "../common/vector.js";

const NAME_TAG_RANGE_M = 30;

/**
 * Projects the labels onto the screen, and reuses the last frame's elements to show them.
 * @param {Scene} scene The other players and the entities of this frame. An entity with a `flag` is a flag.
 * @param {Camera} camera
 * @param {{viewer: number, players: Map<number, Player>}} room `viewer` is the id of the player whose view is drawn. A
 *   flag that the viewer carries gets no marker.
 */
export function showMarkers(scene, camera, { viewer, players }) {
  const team = players.get(viewer)?.team ?? null;
  /** @param {readonly number[]} point */
  const distanceTo = (point) => magnitude(sub(point, camera.eye));
  // Y is up, and positions are in metres. A name tag floats 2 m above the player's feet.
  const allies = scene.players
    .filter((body) => team !== null && body.team === team && distanceTo(body.position) < NAME_TAG_RANGE_M)
    .map(({ id, position }) => ({ text: players.get(id)?.name ?? "", at: add(position, [0, 2, 0]), team }));
  // A flag's marker floats 2.9 m above the flag's base, to clear the top of the pole.
  const flags = scene.entities
    .filter(({ flag }) => flag && flag.carrier !== viewer)
    .map(({ position, team }) => ({
      text: `⚑ ${Math.round(distanceTo(position))} m`,
      at: add(position, [0, 2.9, 0]),
      team,
    }));

  const layer = byId("markers");
  const picture = { width: innerWidth, height: innerHeight };
  // Pixels count from the window's top left. The test is loose: a label up to one window's size beyond the top or left
  // edge is kept, and a label behind the camera is dropped.
  const visible = [...allies, ...flags].flatMap((marker) => {
    const pixel = camera.project(marker.at, picture);
    return pixel && Math.abs(pixel.x) < picture.width && Math.abs(pixel.y) < picture.height
      ? [{ ...marker, ...pixel }]
      : [];
  });
  while (layer.children.length > visible.length) layer.lastChild?.remove();
  // A `bdi` element keeps a right-to-left name from reordering the text around it.
  visible.forEach(({ text, team, x, y }, index) => {
    const element = /** @type {HTMLElement} */ (layer.children[index] ?? layer.appendChild(createElement("bdi")));
    if (element.textContent !== text) element.textContent = text;
    element.dataset.team = String(team);
    element.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
  });
}
