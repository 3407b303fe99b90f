// A line chart of the last five minutes. Its legend gives the values under the pointer, or the latest.

import { h } from "./dom.js";

const SECONDS = 300;
const LEFT = 64;
const TOP = 10;
const BOTTOM = 20;

/** @typedef {Record<string, number> & {time: number}} Sample */
/** @typedef {{key: string, label: string, colour: string}} Series The colour is a class. */

/**
 * Sizes a canvas for the screen, and gives its cleared context, which counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function begin(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (pen === null) throw new Error("this browser cannot draw");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return pen;
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is at least this value.
 * @param {number} value
 */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((it) => it * power >= value) ?? 10);
}

export class Chart {
  #canvas = h("canvas");
  #legend = h("div", "legend");
  #series;
  #format;
  /** @type {Sample[]} */
  #samples = [];
  /** @type {number | undefined} */
  #limit;
  /** @type {number | undefined} */
  #pointer;

  /**
   * @param {string} title
   * @param {Series[]} series
   * @param {(value: number) => string} format
   */
  constructor(title, series, format) {
    this.#series = series;
    this.#format = format;
    this.#canvas.className = "faint";
    this.element = h("section", "card chart", h("h2", {}, title), this.#legend, this.#canvas);
    this.#canvas.onpointermove = this.#canvas.onpointerleave = (event) => {
      this.#pointer = event.type === "pointermove" ? event.offsetX : undefined;
      this.#draw();
    };
    new ResizeObserver(() => {
      this.#draw();
    }).observe(this.#canvas);
  }

  /**
   * @param {Sample[]} samples
   * @param {number} [limit] It is drawn as a dashed line.
   */
  show(samples, limit) {
    this.#samples = samples;
    this.#limit = limit;
    this.#draw();
  }

  #draw() {
    const samples = this.#samples;
    const pen = begin(this.#canvas);
    const width = this.#canvas.clientWidth - LEFT;
    const height = this.#canvas.clientHeight - TOP - BOTTOM;
    const end = samples.at(-1)?.time ?? 0;
    const span = Math.min(SECONDS, Math.max(60, Math.ceil(end / 60) * 60));
    const values = samples.flatMap((sample) => this.#series.map(({ key }) => sample[key] ?? 0));
    const top = 2 * roundUp(Math.max(2, this.#limit ?? 0, ...values) / 2);
    const x = (/** @type {number} */ time) => LEFT + width * (1 - (end - time) / span);
    const y = (/** @type {number} */ value) => TOP + height * (1 - value / top);

    const faint = getComputedStyle(this.#canvas).color;
    pen.fillStyle = faint;
    pen.textAlign = "right";
    for (const value of [0, top / 2, top]) {
      pen.fillText(this.#format(value), LEFT - 8, y(value) + 4);
      pen.globalAlpha = 0.25;
      pen.fillRect(LEFT, y(value), width, 1);
      pen.globalAlpha = 1;
    }
    pen.fillText("now", LEFT + width, y(0) + 15);
    pen.textAlign = "left";
    pen.fillText(`${String(span / 60)} min ago`, LEFT, y(0) + 15);

    const pointer = this.#pointer;
    const chosen = samples.findLast((it) => pointer === undefined || x(it.time) <= pointer);
    const entry = (/** @type {Series} */ { key, label, colour }) =>
      h(
        "span",
        colour,
        `● ${label} ${chosen === undefined ? "–" : this.#format(chosen[key] ?? 0)}`,
      );
    const entries = this.#series.map(entry);
    const limit =
      this.#limit === undefined
        ? []
        : [h("span", "faint", `- - budget ${this.#format(this.#limit)}`)];
    this.#legend.replaceChildren(...entries, ...limit);
    if (pointer !== undefined && chosen !== undefined) pen.fillRect(x(chosen.time), TOP, 1, height);

    pen.lineWidth = 1.75;
    pen.lineJoin = "round";
    entries.forEach((element, at) => {
      pen.strokeStyle = getComputedStyle(element).color;
      pen.beginPath();
      for (const sample of samples.filter((it) => end - it.time <= span)) {
        pen.lineTo(x(sample.time), y(sample[this.#series[at]?.key ?? ""] ?? 0));
      }
      pen.stroke();
    });
    if (this.#limit !== undefined) {
      pen.strokeStyle = faint;
      pen.setLineDash([5, 5]);
      pen.beginPath();
      pen.moveTo(LEFT, y(this.#limit));
      pen.lineTo(LEFT + width, y(this.#limit));
      pen.stroke();
    }
  }
}
