// Draws a level and some solids with WebGL 2, under one sun whose shadows are cast once.

/** @import { Mesh } from "./meshes.js" */
/** @import { Layers, Solids } from "./solids.js" */
/** @import { Vector } from "./vector.js" */
import { Camera } from "./camera.js";
import { boxVertices, capsuleVertices } from "./meshes.js";
import { MESH, SHADOW, SKY, SOLID } from "./shaders.js";
import { FLOATS_PER_SOLID } from "./solids.js";
import { add, size, sub, unit } from "./vector.js";

/**
 * @typedef {object} Frame
 * @property {Camera} camera
 * @property {Mesh} level
 * @property {{mesh: Mesh, offset: Vector}[]} movers
 * @property {Layers} layers
 * @property {{position: Vector, colour: Vector}[]} [homes] The level is painted in the colours of two.
 */
/** @typedef {{array: WebGLVertexArrayObject, count: number}} Shape */

const SUN = unit([-0.36, 0.8, 0.48]);
const SHADOW_PIXELS = 2048;
const CONCRETE = [0.86, 0.85, 0.84];
const MACHINERY = [0.95, 0.72, 0.25];

export class Renderer {
  #gl;
  /** @type {?Resources} */
  #resources = null;
  /** The share of the screen's pixels that are drawn, along each side. */
  scale = 1;

  /**
   * @param {HTMLCanvasElement} canvas
   * @returns {?Renderer} None in a browser with no WebGL 2.
   */
  static create(canvas) {
    // Smooth edges are too slow with no GPU.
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
      // This asks for another.
      event.preventDefault();
      this.#resources = null;
    });
  }

  /**
   * @param {Frame} frame
   * @param {number[]} sides In CSS pixels.
   */
  draw({ camera, level, movers, layers, homes = [] }, sides = [this.canvas.clientWidth, this.canvas.clientHeight]) {
    const [gl, canvas] = [this.#gl, this.canvas];
    if (gl.isContextLost()) return;
    const resources = (this.#resources ??= new Resources(gl));
    const shadows = resources.shadowsOf(level);
    const density = Math.min(devicePixelRatio, 2) * this.scale;
    const [width, height] = sides.map((side) => Math.ceil(side * density) || 1);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    const view = { ...shadows, toClip: camera.toClip(width / height), eye: camera.eye, sun: SUN };

    const painted = homes.length === 2 ? homes : Array(2).fill({ position: [0, 0, 0], colour: CONCRETE });
    const paint = { homes: painted.flatMap((it) => it.position), homeColours: painted.flatMap((it) => it.colour) };
    gl.disable(gl.CULL_FACE);
    resources.use("mesh", { ...view, ...paint, offset: [0, 0, 0], colour: CONCRETE });
    resources.drawMesh(level);
    for (const { mesh, offset } of movers) {
      resources.use("mesh", { offset, colour: MACHINERY });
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
    for (const solids of [layers.overlay, layers.near]) {
      if (solids.capsules.length || solids.boxes.length) gl.clear(gl.DEPTH_BUFFER_BIT);
      resources.drawSolids(solids);
    }
    gl.disable(gl.BLEND);
  }
}

/** All that is lost with a context. */
class Resources {
  #gl;
  #programs;
  #instances;
  /** @type {Shape} */
  #capsule;
  /** @type {Shape} */
  #box;
  #shadowTarget;
  /** @type {WeakMap<Mesh, Shape>} */
  #meshes = new WeakMap();
  /** @type {?{level: Mesh, uniforms: Record<string, Vector>}} */
  #shadows = null;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#programs = { mesh: link(gl, MESH), shadow: link(gl, SHADOW), sky: link(gl, SKY), solid: link(gl, SOLID) };
    this.#instances = gl.createBuffer();
    [this.#capsule, this.#box] = [capsuleVertices(), boxVertices()].map((vertices) => {
      const shape = this.#upload(vertices, [4, 3]);
      gl.bindBuffer(gl.ARRAY_BUFFER, this.#instances);
      this.#describe([4, 4, 4, 4], 2, 1);
      return shape;
    });
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT16, SHADOW_PIXELS, SHADOW_PIXELS);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    this.#shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  }

  /**
   * @param {"mesh" | "shadow" | "sky" | "solid"} name
   * @param {Record<string, Vector>} values Any that the program lacks are ignored.
   */
  use(name, values) {
    const [gl, { program, uniforms }] = [this.#gl, this.#programs[name]];
    gl.useProgram(program);
    for (const [key, value] of Object.entries(values)) {
      const place = uniforms.get(key);
      if (!place) continue;
      if (value.length === 16) gl.uniformMatrix4fv(place, true, value);
      else if (value.length === 1) gl.uniform1f(place, value[0]);
      else gl.uniform3fv(place, value);
    }
  }

  /** @param {Mesh} level */
  shadowsOf(level) {
    if (this.#shadows?.level !== level) {
      const [gl, span] = [this.#gl, sub(level.max, level.min)];
      const reach = size(span) / 2 + 1;
      const toSun = Camera.along(add(level.min, span, 0.5), sub([0, 0, 0], SUN)).toFlatClip(reach);
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowTarget);
      gl.viewport(0, 0, SHADOW_PIXELS, SHADOW_PIXELS);
      gl.clear(gl.DEPTH_BUFFER_BIT);
      gl.disable(gl.CULL_FACE);
      this.use("shadow", { toClip: toSun, offset: [0, 0, 0] });
      this.drawMesh(level);
      gl.bindFramebuffer(gl.FRAMEBUFFER, null);
      this.#shadows = { level, uniforms: { toSun, shadowTexel: [(2 * reach) / SHADOW_PIXELS], haze: [0.3 / reach] } };
    }
    return this.#shadows.uniforms;
  }

  /** @param {Mesh} mesh */
  drawMesh(mesh) {
    const shape = this.#meshes.get(mesh) ?? this.#upload(mesh.vertices(), [3, 3, 3]);
    this.#meshes.set(mesh, shape);
    this.#gl.bindVertexArray(shape.array);
    this.#gl.drawArrays(this.#gl.TRIANGLES, 0, shape.count);
  }

  /** @param {Solids} solids */
  drawSolids({ capsules, boxes }) {
    const gl = this.#gl;
    for (const [{ array, count }, list] of /** @type {const} */ ([
      [this.#box, boxes],
      [this.#capsule, capsules],
    ])) {
      if (!list.length) continue;
      gl.bindVertexArray(array);
      gl.bindBuffer(gl.ARRAY_BUFFER, this.#instances);
      gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(list), gl.STREAM_DRAW);
      gl.drawArraysInstanced(gl.TRIANGLES, 0, count, list.length / FLOATS_PER_SOLID);
    }
  }

  /**
   * @param {Float32Array} vertices
   * @param {number[]} sizes Of each attribute.
   * @returns {Shape}
   */
  #upload(vertices, sizes) {
    const [gl, array] = [this.#gl, this.#gl.createVertexArray()];
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
    return { array, count: vertices.length / this.#describe(sizes, 0, 0) };
  }

  /**
   * Lays attributes over the bound buffer, and returns the floats in one of its rows.
   * @param {number[]} sizes
   * @param {number} first
   * @param {number} divisor
   */
  #describe(sizes, first, divisor) {
    const [gl, row] = [this.#gl, sizes.reduce((sum, floats) => sum + floats)];
    let offset = 0;
    sizes.forEach((floats, index) => {
      gl.enableVertexAttribArray(first + index);
      gl.vertexAttribPointer(first + index, floats, gl.FLOAT, false, row * 4, offset * 4);
      gl.vertexAttribDivisor(first + index, divisor);
      offset += floats;
    });
    return row;
  }
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {string[]} sources
 */
function link(gl, sources) {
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
