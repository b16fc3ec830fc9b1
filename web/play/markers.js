// Names over allies, and signs over flags.

/** @import { Player, Scene } from "../client/types.js" */
/** @import { Camera } from "../common/camera.js" */
import { byId, make } from "../common/dom.js";
import { add, size, sub } from "../common/vector.js";

const NAMED_WITHIN_M = 30;

/**
 * @param {Scene} scene
 * @param {Camera} camera
 * @param {{viewer: number, players: Map<number, Player>}} room
 */
export function showMarkers(scene, camera, { viewer, players }) {
  const team = players.get(viewer)?.team ?? null;
  /** @param {readonly number[]} point */
  const far = (point) => size(sub(point, camera.eye));
  const allies = scene.players
    .filter((body) => team !== null && body.team === team && far(body.position) < NAMED_WITHIN_M)
    .map(({ id, position }) => ({ text: players.get(id)?.name ?? "", at: add(position, [0, 2, 0]), team }));
  const flags = scene.entities
    .filter(({ flag }) => flag && flag.carrier !== viewer)
    .map(({ position, team }) => ({ text: `⚑ ${Math.round(far(position))} m`, at: add(position, [0, 2.9, 0]), team }));

  const [layer, picture] = [byId("markers"), { width: innerWidth, height: innerHeight }];
  const shown = [...allies, ...flags].flatMap((marker) => {
    const place = camera.project(marker.at, picture);
    return place && Math.abs(place.x) < picture.width && Math.abs(place.y) < picture.height
      ? [{ ...marker, ...place }]
      : [];
  });
  while (layer.children.length > shown.length) layer.lastChild?.remove();
  shown.forEach(({ text, team, x, y }, index) => {
    const element = /** @type {HTMLElement} */ (layer.children[index] ?? layer.appendChild(make("bdi")));
    if (element.textContent !== text) element.textContent = text;
    element.dataset.team = String(team);
    element.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
  });
}
