// The WebGL 2 renderer of the play page and the inspector. Each frame has the level, its lifts and doors, a sky, and
// instanced capsules and boxes ("solids") for everything else. One sun lights the scene. Only the level casts shadows,
// so the shadow map is drawn once for each level. The inspector is the web page that plays a recording back.

/** @import { Mesh } from "./meshes.js" */
/** @import { Layers, Solids } from "./solids.js" */
/** @import { Vector } from "./vector.js" */
import { Camera } from "./camera.js";
import { boxVertices, capsuleVertices } from "./meshes.js";
import { MESH, SHADOW, SKY, SOLID } from "./shaders.js";
import { FLOATS_PER_SOLID } from "./solids.js";
import { add, magnitude, sub, normalise } from "./vector.js";

/**
 * Everything that one picture shows.
 * @typedef {object} Frame
 * @property {Camera} camera
 * @property {Mesh} level
 * @property {{mesh: Mesh, offset: Vector}[]} movers Lifts and doors, each with its offset from its place in the level.
 * @property {Layers} layers The solids, in four lists: `opaque`, `blended` (translucent), `overlay` (seen through
 *   walls) and `viewModel` (the first-person weapon).
 * @property {{position: Vector, colour: Vector}[]} [homes] The teams' bases. If there are exactly two bases, each
 *   half of the level is tinted with its base's colour.
 */
/** @typedef {{array: WebGLVertexArrayObject, count: number}} Geometry Uploaded vertices, and their number. */

const TOWARDS_SUN = normalise([-0.36, 0.8, 0.48]);
const SHADOW_MAP_SIZE = 2048;
const LEVEL_COLOUR = [0.86, 0.85, 0.84];
const MOVER_COLOUR = [0.95, 0.72, 0.25];

/** Draws frames on one canvas, and recovers if the WebGL context is lost. */
export class Renderer {
  #gl;
  /** @type {?GpuResources} */
  #resources = null;
  /** The resolution scale: the fraction of the screen's pixels that are drawn along each side. */
  scale = 1;

  /**
   * Returns a renderer for `canvas`, or `null` in a browser with no WebGL 2.
   * @param {HTMLCanvasElement} canvas
   * @returns {?Renderer}
   */
  static create(canvas) {
    // The first request fails without a GPU. Antialiasing is too slow then, so the second request turns it off.
    const gl =
      canvas.getContext("webgl2", { alpha: false, failIfMajorPerformanceCaveat: true }) ??
      canvas.getContext("webgl2", { alpha: false, antialias: false });
    return gl && new Renderer(canvas, gl);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {WebGL2RenderingContext} gl
   */
  constructor(canvas, gl) {
    this.canvas = canvas;
    this.#gl = gl;
    canvas.addEventListener("webglcontextlost", (event) => {
      // Preventing the default asks the browser to restore the context.
      event.preventDefault();
      this.#resources = null;
    });
  }

  /**
   * Resizes the canvas if necessary, and draws one frame.
   * @param {Frame} frame
   * @param {number[]} cssSize The picture's width and height, in CSS pixels.
   */
  draw({ camera, level, movers, layers, homes = [] }, cssSize = [this.canvas.clientWidth, this.canvas.clientHeight]) {
    const gl = this.#gl;
    const { canvas } = this;
    if (gl.isContextLost()) return;
    const resources = (this.#resources ??= new GpuResources(gl));
    const shadows = resources.prepareShadows(level);
    const density = Math.min(devicePixelRatio, 2) * this.scale;
    const [width, height] = cssSize.map((side) => Math.ceil(side * density) || 1);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    const view = { ...shadows, toClip: camera.perspectiveMatrix(width / height), eye: camera.eye, sun: TOWARDS_SUN };

    const bases = homes.length === 2 ? homes : Array(2).fill({ position: [0, 0, 0], colour: LEVEL_COLOUR });
    const teamTint = {
      homes: bases.flatMap((base) => base.position),
      homeColours: bases.flatMap((base) => base.colour),
    };
    gl.disable(gl.CULL_FACE);
    resources.use("mesh", { ...view, ...teamTint, offset: [0, 0, 0], colour: LEVEL_COLOUR });
    resources.drawMesh(level);
    for (const { mesh, offset } of movers) {
      resources.use("mesh", { offset, colour: MOVER_COLOUR });
      resources.drawMesh(mesh);
    }
    resources.use("sky", view);
    gl.drawArrays(gl.TRIANGLES, 0, 3);

    gl.enable(gl.CULL_FACE);
    resources.use("solid", view);
    resources.drawSolids(layers.opaque);
    gl.enable(gl.BLEND);
    gl.depthMask(false);
    resources.drawSolids(layers.blended);
    gl.depthMask(true);
    // Clearing the depth buffer puts each of these layers in front of everything drawn before.
    for (const solids of [layers.overlay, layers.viewModel]) {
      if (solids.capsules.length || solids.boxes.length) gl.clear(gl.DEPTH_BUFFER_BIT);
      resources.drawSolids(solids);
    }
    gl.disable(gl.BLEND);
  }
}

/** The programs, buffers and shadow map on the GPU. A lost context destroys them all, so they are rebuilt together. */
class GpuResources {
  #gl;
  #programs;
  #instanceBuffer;
  /** @type {Geometry} */
  #capsule;
  /** @type {Geometry} */
  #box;
  #shadowFramebuffer;
  /** @type {WeakMap<Mesh, Geometry>} */
  #meshes = new WeakMap();
  /**
   * The level that the shadow map shows, and the uniforms that go with the map.
   * @type {?{level: Mesh, uniforms: Record<string, Vector>}}
   */
  #shadows = null;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#programs = {
      mesh: linkProgram(gl, MESH),
      shadow: linkProgram(gl, SHADOW),
      sky: linkProgram(gl, SKY),
      solid: linkProgram(gl, SOLID),
    };
    this.#instanceBuffer = gl.createBuffer();
    this.#capsule = this.#uploadInstanced(capsuleVertices());
    this.#box = this.#uploadInstanced(boxVertices());
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT16, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    this.#shadowFramebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowFramebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  }

  /**
   * Selects a shader program and sets uniforms. The length of a value tells a matrix, a float and vectors apart.
   * @param {"mesh" | "shadow" | "sky" | "solid"} name
   * @param {Record<string, Vector>} values The uniforms by name. A name that the program lacks is ignored.
   */
  use(name, values) {
    const gl = this.#gl;
    const { program, uniforms } = this.#programs[name];
    gl.useProgram(program);
    for (const [key, value] of Object.entries(values)) {
      const location = uniforms.get(key);
      if (!location) continue;
      if (value.length === 16) gl.uniformMatrix4fv(location, true, value);
      else if (value.length === 1) gl.uniform1f(location, value[0]);
      else gl.uniform3fv(location, value);
    }
  }

  /**
   * Draws the shadow map if `level` has changed, and returns the level's uniforms: the matrix to the shadow map's clip
   * space, the size of a shadow texel in metres, and the density of the distance fog.
   * @param {Mesh} level
   */
  prepareShadows(level) {
    if (this.#shadows?.level !== level) {
      const gl = this.#gl;
      const span = sub(level.max, level.min);
      const halfExtent = magnitude(span) / 2 + 1;
      const toSun = Camera.lookingAlong(add(level.min, span, 0.5), sub([0, 0, 0], TOWARDS_SUN)).orthographicMatrix(
        halfExtent,
      );
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowFramebuffer);
      gl.viewport(0, 0, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE);
      gl.clear(gl.DEPTH_BUFFER_BIT);
      gl.disable(gl.CULL_FACE);
      this.use("shadow", { toClip: toSun, offset: [0, 0, 0] });
      this.drawMesh(level);
      gl.bindFramebuffer(gl.FRAMEBUFFER, null);
      this.#shadows = {
        level,
        uniforms: { toSun, shadowTexel: [(2 * halfExtent) / SHADOW_MAP_SIZE], haze: [0.3 / halfExtent] },
      };
    }
    return this.#shadows.uniforms;
  }

  /**
   * Draws a mesh with the selected program. A mesh is uploaded when it is first drawn.
   * @param {Mesh} mesh
   */
  drawMesh(mesh) {
    // A vertex has a position, a normal, and its distances from the three edges of its face.
    const geometry = this.#meshes.get(mesh) ?? this.#upload(mesh.vertices(), [3, 3, 3]);
    this.#meshes.set(mesh, geometry);
    this.#gl.bindVertexArray(geometry.array);
    this.#gl.drawArrays(this.#gl.TRIANGLES, 0, geometry.count);
  }

  /**
   * Draws a list of boxes and a list of capsules with the selected program.
   * @param {Solids} solids
   */
  drawSolids({ capsules, boxes }) {
    this.#drawInstances(this.#box, boxes);
    this.#drawInstances(this.#capsule, capsules);
  }

  /**
   * Draws `geometry` once for each solid in `list`, in one draw call.
   * @param {Geometry} geometry
   * @param {number[]} list The instance data, with `FLOATS_PER_SOLID` numbers for each solid.
   */
  #drawInstances({ array, count }, list) {
    if (!list.length) return;
    const gl = this.#gl;
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#instanceBuffer);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(list), gl.STREAM_DRAW);
    gl.drawArraysInstanced(gl.TRIANGLES, 0, count, list.length / FLOATS_PER_SOLID);
  }

  /**
   * Uploads the vertices of the capsule or the box, and attaches the per-instance attributes of a solid.
   * @param {Float32Array} vertices
   */
  #uploadInstanced(vertices) {
    // A vertex has an offset from one of the solid's two ends with that end's number, and a normal.
    const geometry = this.#upload(vertices, [4, 3]);
    this.#gl.bindBuffer(this.#gl.ARRAY_BUFFER, this.#instanceBuffer);
    // An instance has each end's position and size, a colour, and its glow, rim fade, roundness and yaw.
    this.#defineAttributes([4, 4, 4, 4], 2, 1);
    return geometry;
  }

  /**
   * Uploads interleaved vertices into a new vertex array, which stays bound.
   * @param {Float32Array} vertices
   * @param {number[]} sizes The number of floats in each attribute.
   * @returns {Geometry}
   */
  #upload(vertices, sizes) {
    const gl = this.#gl;
    const array = gl.createVertexArray();
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
    return { array, count: vertices.length / this.#defineAttributes(sizes, 0, 0) };
  }

  /**
   * Defines interleaved float attributes over the bound buffer, and returns their stride in floats.
   * @param {number[]} sizes The number of floats in each attribute.
   * @param {number} first The location of the first attribute.
   * @param {number} divisor 0 for attributes of a vertex, or 1 for attributes of an instance.
   */
  #defineAttributes(sizes, first, divisor) {
    const gl = this.#gl;
    const stride = sizes.reduce((sum, floats) => sum + floats);
    let offset = 0;
    sizes.forEach((floats, index) => {
      gl.enableVertexAttribArray(first + index);
      gl.vertexAttribPointer(first + index, floats, gl.FLOAT, false, stride * 4, offset * 4);
      gl.vertexAttribDivisor(first + index, divisor);
      offset += floats;
    });
    return stride;
  }
}

/**
 * Compiles and links a program, and returns the program with its uniforms' locations by name. Throws on a shader error.
 * @param {WebGL2RenderingContext} gl
 * @param {string[]} sources The vertex shader and the fragment shader.
 */
function linkProgram(gl, sources) {
  const program = gl.createProgram();
  const logs = [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].map((kind, index) => {
    const shader = gl.createShader(kind);
    if (!shader) return "";
    gl.shaderSource(shader, sources[index]);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    return gl.getShaderInfoLog(shader);
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    throw new Error(`WebGL refused a shader: ${logs.join("")}${gl.getProgramInfoLog(program)}`);
  }
  const names = Array.from({ length: gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) }, (_, index) =>
    (gl.getActiveUniform(program, index)?.name ?? "").replace("[0]", ""),
  );
  return { program, uniforms: new Map(names.map((name) => [name, gl.getUniformLocation(program, name)])) };
}
