// Small helpers for elements, canvases and numbers. Text only ever enters the page as text nodes.

export const TICK_RATE = 60;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {...(Node | string)} children
 */
export function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(`#${id}`, HTMLElement);

const theme = getComputedStyle(document.documentElement);

/** @param {string} name One of the style sheet's colours, or a kind of event. */
export function colour(name) {
  return theme.getPropertyValue(`--${name === "desyncs" ? "desync" : name}`) || theme.getPropertyValue("--mark");
}

/**
 * A cleared canvas, drawn on in CSS pixels. It has `density` pixels to each of them.
 * @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, density: number}} Sheet
 * @param {HTMLCanvasElement} canvas
 * @returns {Sheet}
 */
export function sheet(canvas) {
  const [width, height] = [Math.max(1, canvas.clientWidth), Math.max(1, canvas.clientHeight)];
  const density = Math.min(Math.ceil(devicePixelRatio), 2);
  [canvas.width, canvas.height] = [width * density, height * density];
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  pen.scale(density, density);
  pen.font = `12px ${theme.fontFamily}`;
  pen.textBaseline = "middle";
  pen.lineJoin = pen.lineCap = "round";
  return { pen, width, height, density };
}

/**
 * Text with a dark rim, which can be read on anything.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number[]} at
 * @param {string} ink
 * @param {CanvasTextAlign} align
 */
export function label(pen, text, [x, y], ink, align = "center") {
  const short = text.length > 48 ? `${text.slice(0, 47)}…` : text;
  Object.assign(pen, { textAlign: align, lineWidth: 3, strokeStyle: `${colour("page")}c0`, fillStyle: ink });
  pen.strokeText(short, x, y);
  pen.fillText(short, x, y);
}

/**
 * Strokes the current path.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} ink
 * @param {number} width
 * @param {number[]} dashes
 */
export function stroke(pen, ink, width, dashes = []) {
  Object.assign(pen, { strokeStyle: ink, lineWidth: width });
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

/**
 * Begins a path through `points`.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} points
 */
export function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

/**
 * Begins a path around the hull of some circles.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} circles Each is x, y and a radius.
 */
export function traceHull(pen, circles) {
  pen.beginPath();
  for (let step = 0; step < 72; step++) {
    const [dx, dy] = [Math.cos((step * Math.PI) / 36), Math.sin((step * Math.PI) / 36)];
    const reach = circles.map(([x, y, radius]) => x * dx + y * dy + radius);
    const [x, y, radius] = circles[reach.indexOf(Math.max(...reach))] ?? [];
    pen.lineTo(x + dx * radius, y + dy * radius);
  }
  pen.closePath();
}

/** @param {number} ticks Since the match began. */
export function clock(ticks, decimals = 1) {
  const steps = Math.floor((Math.max(0, ticks) * 10 ** decimals) / TICK_RATE);
  const seconds = ((steps % (60 * 10 ** decimals)) / 10 ** decimals).toFixed(decimals);
  return `${Math.floor(steps / 10 ** decimals / 60)}:${seconds.padStart(decimals ? 3 + decimals : 2, "0")}`;
}

/** @param {number} metres */
export function length(metres) {
  if (metres < 0.0095) return `${Math.round(metres * 1000)} mm`;
  return metres < 0.995 ? `${Math.round(metres * 100)} cm` : `${metres.toFixed(1)} m`;
}

/** @param {number} value */
export const count = (value) => value.toLocaleString("en");

/** @param {string} name Such as `replaced_inputs`. */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
