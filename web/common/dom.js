// Small helpers that the play page and the inspector share, for making and finding elements, drawing on 2D canvases,
// and formatting numbers. Text only ever enters the page as text nodes, so a player's name cannot inject markup. The
// inspector is the web page that plays a recording back.

/** The server's simulation steps per second. */
export const TICK_RATE = 60;
const MAX_LABEL_LENGTH = 48;
/** The number of points with which `traceHull` approximates an outline. */
const HULL_POINTS = 72;

/**
 * Creates an element with the given children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {...(Node | string)} children
 */
export function createElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * Returns the first element that matches `selector`. Throws unless the element exists and is an instance of `kind`.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function findElement(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Returns the element whose id is `id`, or throws if the page has none.
 * @param {string} id
 */
export const byId = (id) => findElement(`#${id}`, HTMLElement);

const theme = getComputedStyle(document.documentElement);

/**
 * Returns the colour of the custom property `--name` in theme.css, or the `--mark` colour if there is no such property.
 * @param {string} name The name of a theme colour, or of a kind of event in a recording. The kind "desyncs" uses
 *   `--desync`.
 */
export function themeColour(name) {
  return theme.getPropertyValue(`--${name === "desyncs" ? "desync" : name}`) || theme.getPropertyValue("--mark");
}

/**
 * A canvas's 2D context, `pen`, and its size. The size and all drawing are in CSS pixels, and `density` is the number
 * of canvas pixels per CSS pixel.
 * @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, density: number}} Surface
 */

/**
 * Clears a canvas, matches its resolution to its size on the page, and sets the default font and line style.
 * @param {HTMLCanvasElement} canvas
 * @returns {Surface}
 */
export function prepareCanvas(canvas) {
  const width = Math.max(1, canvas.clientWidth);
  const height = Math.max(1, canvas.clientHeight);
  const density = Math.min(Math.ceil(devicePixelRatio), 2);
  canvas.width = width * density;
  canvas.height = height * density;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  pen.scale(density, density);
  pen.font = `12px ${theme.fontFamily}`;
  pen.textBaseline = "middle";
  pen.lineJoin = pen.lineCap = "round";
  return { pen, width, height, density };
}

/**
 * Draws text in the colour `ink`, with a dark outline that keeps it readable on any background. Long text is cut short.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number[]} position The x and y in CSS pixels.
 * @param {string} ink
 * @param {CanvasTextAlign} align
 */
export function drawLabel(pen, text, [x, y], ink, align = "center") {
  const short = text.length > MAX_LABEL_LENGTH ? `${text.slice(0, MAX_LABEL_LENGTH - 1)}…` : text;
  Object.assign(pen, { textAlign: align, lineWidth: 3, strokeStyle: `${themeColour("page")}c0`, fillStyle: ink });
  pen.strokeText(short, x, y);
  pen.fillText(short, x, y);
}

/**
 * Strokes the current path in the colour `ink`.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} ink
 * @param {number} width
 * @param {number[]} dashes The lengths of the dashes and gaps. The line is solid by default.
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
export function tracePolyline(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

/**
 * Begins a path around the convex hull of some circles. The hull of two circles is a capsule's outline.
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} circles Each circle is `[x, y, radius]`.
 */
export function traceHull(pen, circles) {
  pen.beginPath();
  for (let step = 0; step < HULL_POINTS; step++) {
    const angle = (step * Math.PI) / (HULL_POINTS / 2);
    const dx = Math.cos(angle);
    const dy = Math.sin(angle);
    // The hull's point in this direction is on the circle that reaches furthest in this direction.
    const reach = circles.map(([x, y, radius]) => x * dx + y * dy + radius);
    const [x, y, radius] = circles[reach.indexOf(Math.max(...reach))] ?? [];
    pen.lineTo(x + dx * radius, y + dy * radius);
  }
  pen.closePath();
}

/**
 * Formats a time as minutes and seconds, such as `1:05.3`, rounding down to `decimals` places.
 * @param {number} ticks The ticks since the match began.
 */
export function formatMatchTime(ticks, decimals = 1) {
  const steps = Math.floor((Math.max(0, ticks) * 10 ** decimals) / TICK_RATE);
  const seconds = ((steps % (60 * 10 ** decimals)) / 10 ** decimals).toFixed(decimals);
  return `${Math.floor(steps / 10 ** decimals / 60)}:${seconds.padStart(decimals ? 3 + decimals : 2, "0")}`;
}

/**
 * Formats a distance in millimetres, centimetres or metres, whichever suits its size.
 * @param {number} metres
 */
export function formatDistance(metres) {
  if (metres < 0.0095) return `${Math.round(metres * 1000)} mm`;
  return metres < 0.995 ? `${Math.round(metres * 100)} cm` : `${metres.toFixed(1)} m`;
}

/**
 * Formats a number with commas between its thousands.
 * @param {number} value
 */
export const formatCount = (value) => value.toLocaleString("en");

/**
 * Turns an identifier such as `replaced_inputs` into words for display, such as "Replaced inputs".
 * @param {string} name
 */
export const identifierToWords = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
