// What the pages are made of. Text only ever becomes text nodes, so no name can be markup.

import { describe, request } from "./api.js";

/** @typedef {Node | string | null} Child */

/**
 * One page. `refresh` is called at once, and again after each `interval` milliseconds.
 * @typedef {{element: HTMLElement, refresh: () => Promise<void>, interval: number}} Page
 */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]> | string} properties Or its classes.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children.filter((child) => child !== null));
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function button(label, onclick, className = "") {
  return h("button", { type: "button", className, onclick }, label);
}

/** @param {string} text */
export function empty(text) {
  return h("p", "empty", text);
}

/**
 * A table whose rows stay in place while their content changes, so that a click is never lost.
 * @template T
 */
export class Table {
  /** @type {Map<string, HTMLTableRowElement>} */
  #rows = new Map();
  #body = h("tbody");
  #note = empty("");
  #table;
  #cells;

  /**
   * @param {(string | HTMLElement)[]} headings
   * @param {(item: T) => HTMLTableCellElement[]} cells
   */
  constructor(headings, cells) {
    const heads = headings.map((it) => (it instanceof HTMLElement ? it : h("th", {}, it)));
    const head = heads.length > 0 ? h("thead", {}, h("tr", {}, ...heads)) : null;
    this.#table = h("table", {}, head, this.#body);
    this.#cells = cells;
    this.element = h("div", "scroll", this.#table, this.#note);
  }

  /**
   * @param {T[]} items
   * @param {(item: T) => string} keyOf
   * @param {string} whenEmpty
   */
  show(items, keyOf, whenEmpty) {
    const old = this.#rows;
    this.#rows = new Map(items.map((item) => [keyOf(item), this.#row(item, old.get(keyOf(item)))]));
    const rows = [...this.#rows.values()];
    const isSame = rows.every((row, at) => this.#body.children[at] === row);
    if (!isSame || rows.length !== this.#body.children.length) this.#body.replaceChildren(...rows);
    this.#table.hidden = rows.length === 0;
    this.#note.hidden = rows.length > 0;
    this.#note.textContent = whenEmpty;
  }

  /**
   * @param {T} item
   * @param {HTMLTableRowElement} [row]
   */
  #row(item, row) {
    const cells = this.#cells(item);
    if (row === undefined) return h("tr", {}, ...cells);
    cells.forEach((cell, at) => {
      if (!cell.isEqualNode(row.cells[at] ?? null)) row.cells[at]?.replaceWith(cell);
    });
    return row;
  }
}

/**
 * @param {string} text
 * @param {boolean} isBad
 */
function toast(text, isBad) {
  document.querySelector(".toast")?.remove();
  const element = h("div", { className: `toast card ${isBad ? "bad" : ""}`, role: "status" }, text);
  document.body.append(element);
  setTimeout(
    () => {
      element.remove();
    },
    isBad ? 15_000 : 6000,
  );
}

/** Has the open page fetch its data now. */
export function refreshNow() {
  dispatchEvent(new Event("refresh"));
}

/**
 * Makes a change on the server, and says how it went.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
export async function act(method, path, body) {
  try {
    /** @type {{done: string}} */
    const { done } = await request(method, path, body);
    toast(`You have ${done}.`, false);
  } catch (error) {
    toast(describe(error), true);
  }
  refreshNow();
}

/**
 * Asks before an action. `fields` are labels with their inputs.
 * @param {string} title
 * @param {string} verb
 * @param {[string, HTMLElement | null][]} fields
 * @param {() => Promise<void>} action
 */
export function ask(title, verb, fields, action) {
  const buttons = h(
    "div",
    "row",
    h("span", "grow"),
    button("Cancel", () => {
      dialog.close();
    }),
    h("button", "primary", verb),
  );
  const labels = fields.map(([label, input]) => h("label", {}, label, input));
  const form = h("form", "stack", h("h2", {}, title), ...labels, buttons);
  const dialog = h(
    "dialog",
    {
      className: "card",
      onclose: () => {
        dialog.remove();
      },
    },
    form,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    void action();
  };
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} placeholder
 * @param {() => void} [onChange]
 */
export function searchBox(placeholder, onChange) {
  const oninput = () => {
    onChange?.();
    refreshNow();
  };
  return h("input", { type: "search", placeholder, ariaLabel: placeholder, oninput });
}

/** @param {number} value */
export function number(value, digits = 0) {
  return value.toLocaleString("en", { maximumFractionDigits: digits });
}

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours > 24 * 365 * 50) return "for ever";
  if (hours >= 48) return `${number(Math.floor(hours / 24))} days`;
  if (hours > 0) return `${number(hours)} h ${number(minutes % 60)} min`;
  return minutes > 0 ? `${number(minutes)} min` : `${number(seconds)} s`;
}
