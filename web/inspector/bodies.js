// Geometry for the bodies (players and entities) in a recording. These functions interpolate poses between two ticks
// and place hitboxes in the world, for the inspector, which is the web page that plays a recording back. A pose is a
// body's recorded state at one tick, with its position `mm` in millimetres and its angles in 65,536ths of a turn.

/** @import { Body, PlacedBody, Pose, Scenery } from "./api.js" */
/** @import { Vector } from "../common/vector.js" */
import { stroke } from "../common/dom.js";
import { add, lerp, radians, sub, rotateAboutY } from "../common/vector.js";

/**
 * A hitbox in world space, as the convex hull of some spheres. A capsule has two spheres, and a box has eight spheres
 * of radius 0.
 * @typedef {{at: number[], radius: number}[]} Hitbox
 */

/**
 * Returns the bodies at `fraction` of the way from `poses` to `nextPoses`, in the same way as the server's lag
 * compensation. Yaw takes the shorter way round. A body that respawns (its `life` changes), teleports (its `mark`
 * changes) or vanishes keeps its first pose. Each result also has a `position`, in metres.
 * @param {Pose[] | undefined} poses
 * @param {Pose[] | undefined} nextPoses
 * @param {number} fraction
 * @returns {Body[]}
 */
export function interpolatePoses(poses = [], nextPoses = [], fraction) {
  return poses.map((pose) => {
    const next =
      nextPoses.find((other) => other.id === pose.id && other.life === pose.life && other.mark === pose.mark) ?? pose;
    const yawChange = ((next.yaw - pose.yaw) << 16) >> 16;
    const pitchChange = next.pitch - pose.pitch;
    const position = lerp(pose.mm, next.mm, fraction).map((mm) => mm / 1000);
    return { ...pose, position, yaw: pose.yaw + yawChange * fraction, pitch: pose.pitch + pitchChange * fraction };
  });
}

/**
 * Converts a point that is relative to the body's feet and yaw to world space.
 * @type {(body: PlacedBody, local: Vector) => number[]}
 */
export const localToWorld = (body, local) => add(body.position, rotateAboutY(local, body.yaw));

/**
 * Returns the body's hitboxes in world space. The body's `stance`, such as standing or crouched, selects a set of
 * hitboxes from the match's `Scenery`. A hitbox that has a pivot tilts with the body's pitch.
 * @param {Scenery} scenery
 * @param {PlacedBody} body
 * @returns {Hitbox[]}
 */
export function hitboxesOf({ stances, pivots }, body) {
  const sin = Math.sin(radians(body.pitch));
  const cos = Math.cos(radians(body.pitch));
  return (stances[body.stance] ?? []).map((shape, part) => {
    const pivot = pivots[body.stance][part];
    /** @type {(local: Vector, radius: number) => Hitbox[number]} */
    const sphere = (local, radius) => {
      const [x, y, z] = pivot ? sub(local, pivot) : local;
      return { at: localToWorld(body, pivot ? add(pivot, [x, y * cos - z * sin, y * sin + z * cos]) : local), radius };
    };
    if ("capsule" in shape) return [shape.capsule.a, shape.capsule.b].map((end) => sphere(end, shape.capsule.radius));
    return cornersOf(shape.cuboid).map((corner) => sphere(corner, 0));
  });
}

/**
 * Returns the eight corners of an axis-aligned box. Z changes fastest, then Y, then X.
 * @param {{min: Vector, max: Vector}} box
 */
export function cornersOf({ min, max }) {
  const ends = [min, max];
  return ends.flatMap(([x]) => ends.flatMap(([, y]) => ends.map(([, , z]) => [x, y, z])));
}

/**
 * Paints the current path with a faint fill and a dashed outline in the colour `ink`. That style marks things that are
 * not solid objects in the view, such as a hidden player or a blast's radius.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} ink
 */
export function paintGhost(pen, ink) {
  pen.fillStyle = `${ink}1c`;
  pen.fill();
  stroke(pen, ink, 1.5, [4, 4]);
}
