// A space from above, and the properties of the entity that has been clicked.

import { Refusal, get } from "./api.js";
import { begin, roundUp } from "./chart.js";
import { Table, button, empty, h, number, refreshNow } from "./dom.js";

const COLOURS = [
  "#e8710a",
  "#12a37f",
  "#3b82f6",
  "#c054d6",
  "#d9a400",
  "#e5484d",
  "#0ea5c6",
  "#8b8f9c",
];
/** How near a click must be to an entity, in pixels. */
const REACH = 12;

/** @typedef {[id: number, type: number, x: number, z: number, isPlayer: boolean]} Dot */
/** @typedef {{id: number, name: string | null, players: number}} Space */
/** @typedef {{name: string, text: string}} Property */
/** @typedef {{type: string, space: number | null, position: number[], player: string | null, properties: Property[]}} Entity */

/** @param {number} type */
function colour(type) {
  return COLOURS[type % COLOURS.length] ?? "";
}

/**
 * Gives null for what has ended since it was listed.
 * @template T
 * @param {string} path
 * @returns {Promise<T | null>}
 */
async function getIfThere(path) {
  try {
    return /** @type {T} */ (await get(path));
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return null;
    throw error;
  }
}

/** The canvas. It shows all that there is until it is dragged or zoomed. */
class View {
  canvas = h("canvas", "faint");
  /** @type {Dot[]} */
  dots = [];
  /** @type {number | undefined} */
  selected;
  isFitted = true;
  #x = 0;
  #z = 0;
  /** Pixels for a metre. */
  #scale = 1;

  constructor() {
    let dragged = 0;
    this.canvas.onpointerdown = () => (dragged = 0);
    this.canvas.onpointermove = (event) => {
      dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
      if (event.buttons === 0 || dragged < 4) return;
      this.#x -= event.movementX / this.#scale;
      this.#z += event.movementY / this.#scale;
      this.zoom(1);
    };
    this.canvas.onpointerup = (event) => {
      if (dragged < 4) this.#select(event.offsetX, event.offsetY);
    };
    this.canvas.onwheel = (event) => {
      event.preventDefault();
      const factor = event.deltaY < 0 ? 1.25 : 0.8;
      const shift = (1 - 1 / factor) / this.#scale;
      this.#x += (event.offsetX - this.canvas.clientWidth / 2) * shift;
      this.#z -= (event.offsetY - this.canvas.clientHeight / 2) * shift;
      this.zoom(factor);
    };
    new ResizeObserver(() => {
      this.draw();
    }).observe(this.canvas);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.isFitted = false;
    this.#scale *= factor;
    this.draw();
  }

  draw() {
    const { clientWidth, clientHeight } = this.canvas;
    if (clientWidth === 0) return;
    if (this.isFitted) this.#fit();
    const pen = begin(this.canvas);
    pen.fillStyle = pen.strokeStyle = getComputedStyle(this.canvas).color;
    const step = roundUp(80 / this.#scale);
    const [left, top] = this.#place(0, 0);
    const side = step * this.#scale;
    pen.fillText(`A square is ${number(step, 2)} m`, 6, clientHeight - 6);
    pen.globalAlpha = 0.15;
    for (let x = left % side; x < clientWidth; x += side) pen.fillRect(x, 0, 1, clientHeight);
    for (let y = top % side; y < clientHeight; y += side) pen.fillRect(0, y, clientWidth, 1);
    pen.globalAlpha = 1;
    const size = this.dots.length > 500 ? 2 : 4.5;
    for (const [id, type, east, north, isPlayer] of this.dots) {
      const [x, y] = this.#place(east, north);
      pen.fillStyle = colour(type);
      pen.beginPath();
      if (isPlayer) pen.arc(x, y, size, 0, 2 * Math.PI);
      else pen.rect(x - size, y - size, 2 * size, 2 * size);
      pen.fill();
      if (id === this.selected) pen.strokeRect(x - 9, y - 9, 18, 18);
    }
  }

  #fit() {
    const xs = this.dots.map((dot) => dot[2]);
    const zs = this.dots.map((dot) => dot[3]);
    const [west, east, south, north] = [
      Math.min(...xs),
      Math.max(...xs),
      Math.min(...zs),
      Math.max(...zs),
    ];
    if (this.dots.length === 0) return;
    const { clientWidth, clientHeight } = this.canvas;
    const [x1, y1] = this.#place(west, north);
    const [x2, y2] = this.#place(east, south);
    const scale =
      0.8 * Math.min(clientWidth / (east - west + 20), clientHeight / (north - south + 20));
    // Following every step would make the picture swim.
    const isInside = x1 > 8 && y1 > 8 && x2 < clientWidth - 8 && y2 < clientHeight - 8;
    if (isInside && this.#scale > 0.7 * scale) return;
    this.#x = (west + east) / 2;
    this.#z = (south + north) / 2;
    this.#scale = scale;
  }

  /**
   * @param {number} x
   * @param {number} z
   * @returns {[number, number]}
   */
  #place(x, z) {
    const { clientWidth, clientHeight } = this.canvas;
    return [
      clientWidth / 2 + (x - this.#x) * this.#scale,
      clientHeight / 2 - (z - this.#z) * this.#scale,
    ];
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #select(x, y) {
    let nearest = REACH;
    this.selected = undefined;
    for (const [id, , east, north] of this.dots) {
      const [dotX, dotY] = this.#place(east, north);
      const distance = Math.hypot(dotX - x, dotY - y);
      if (distance < nearest) [nearest, this.selected] = [distance, id];
    }
    refreshNow();
  }
}

/**
 * @param {string} [entityId] The entity to start with.
 * @returns {import("./dom.js").Page}
 */
export function map(entityId) {
  const view = new View();
  view.selected = Number(entityId) || undefined;
  const fit = () => {
    view.isFitted = true;
    refreshNow();
  };
  const choice = h("select", {
    ariaLabel: "Space",
    onchange: () => {
      view.selected = undefined;
      fit();
    },
  });
  const legend = h("div", "legend");
  const heading = h("div");
  /** @type {Table<Property>} */
  const properties = new Table([], ({ name, text }) => [
    h("td", "faint tight", name),
    h("td", "code", text),
  ]);
  const tools = [
    button("−", () => {
      view.zoom(0.7);
    }),
    button("+", () => {
      view.zoom(1.4);
    }),
    button("Fit", fit),
  ];
  const chart = h(
    "section",
    "card stack",
    h("div", "row", choice, h("span", "grow"), ...tools),
    view.canvas,
    legend,
  );
  const noSpaces = h("section", "card", empty("The game has no spaces."));

  const showEntity = async () => {
    const id = view.selected;
    /** @type {Entity | null} */
    const entity = id === undefined ? null : await getIfThere(`entities/${String(id)}`);
    const place =
      entity?.space === null
        ? "in no space"
        : `at ${entity?.position.map((it) => it.toFixed(1)).join(", ") ?? ""}`;
    const player = entity?.player == null ? [] : [", played by ", h("bdi", {}, entity.player)];
    const facts =
      entity === null
        ? []
        : [h("h2", {}, `${entity.type} ${String(id)}`), h("p", "faint", place, ...player)];
    heading.replaceChildren(...facts);
    const absence =
      id === undefined ? "Click an entity to see its properties." : `Entity ${String(id)} is gone.`;
    properties.show(
      entity?.properties ?? [],
      (it) => it.name,
      entity === null ? absence : "It has no properties.",
    );
    return entity?.space ?? undefined;
  };

  const showSpaces = async (/** @type {number | undefined} */ wanted) => {
    /** @type {{spaces: Space[]}} */
    const { spaces } = await get("spaces");
    const chosen = spaces.find(({ id }) => id === (wanted ?? Number(choice.value))) ?? spaces[0];
    // An open list would close.
    if (document.activeElement !== choice) {
      const option = (/** @type {Space} */ { id, name, players }) =>
        h(
          "option",
          { value: String(id), selected: id === chosen?.id },
          `${name ?? `Space ${String(id)}`} (${number(players)} players)`,
        );
      choice.replaceChildren(...spaces.map(option));
    }
    chart.hidden = chosen === undefined;
    noSpaces.hidden = chosen !== undefined;
    return chosen?.id;
  };

  const refresh = async () => {
    const id = await showSpaces(await showEntity());
    /** @type {{types: string[], entities: Dot[], is_cut: boolean} | null} */
    const space = id === undefined ? null : await getIfThere(`spaces/${String(id)}`);
    view.dots = space?.entities ?? [];
    view.draw();
    const entries = (space?.types ?? []).flatMap((name, type) => {
      const count = view.dots.filter((dot) => dot[1] === type).length;
      const mark = h("span", {}, "■ ");
      mark.style.color = colour(type);
      return count === 0 ? [] : [h("span", {}, mark, `${name} ${number(count)}`)];
    });
    const note = space?.is_cut
      ? "Only the first entities are shown."
      : entries.length > 0
        ? "Players are round."
        : "This space is empty.";
    legend.replaceChildren(...entries, h("span", "faint", note));
  };
  const element = h(
    "div",
    "map",
    chart,
    noSpaces,
    h("aside", "card stack", heading, properties.element),
  );
  return { element, refresh, interval: 400 };
}
