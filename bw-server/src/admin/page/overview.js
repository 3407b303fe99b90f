import { get } from "./api.js";
import { Chart } from "./chart.js";
import { duration, h, number } from "./dom.js";

/**
 * @typedef {object} Overview
 * @property {number} seconds
 * @property {number} tick_ms
 * @property {number} clients
 * @property {number} max_clients
 * @property {number} logins
 * @property {number} refused_logins
 * @property {number} dropped
 * @property {number} ticks
 * @property {number} late_ticks
 * @property {number} panics
 * @property {boolean} is_overloaded
 * @property {import("./chart.js").Sample[]} samples
 */

/** @param {number} value */
function bytes(value) {
  if (value >= 1e6) return `${number(value / 1e6, 1)} MB`;
  return value >= 1e3 ? `${number(value / 1e3, value < 1e4 ? 1 : 0)} kB` : `${number(value)} B`;
}

/**
 * @param {string} label
 * @param {string} value
 * @param {string} note
 */
function figure(label, value, note, colour = "") {
  return h(
    "div",
    "card",
    h("span", "faint", label),
    h("strong", colour, value),
    h("span", "faint", note),
  );
}

/**
 * @param {string} key
 * @param {string} label
 * @param {string} colour
 */
function line(key, label, colour) {
  return { key, label, colour };
}

/** @returns {import("./dom.js").Page} */
export function overview() {
  const figures = h("div", "figures");
  const tick = new Chart(
    "Tick time",
    [
      line("longest_tick_ms", "longest", "warning"),
      line("reading_ms", "calls", "good"),
      line("game_ms", "game", "other"),
      line("sending_ms", "updates", "accent"),
    ],
    (value) => `${number(value, value < 10 ? 1 : 0)} ms`,
  );
  const charts = [
    new Chart("Clients", [line("clients", "online", "accent")], number),
    tick,
    new Chart(
      "Traffic a second",
      [line("bytes_out", "out", "accent"), line("bytes_in", "in", "good")],
      bytes,
    ),
    new Chart(
      "Logins a second",
      [line("logins", "accepted", "good"), line("refused_logins", "refused", "bad")],
      number,
    ),
    new Chart(
      "Resends and refusals a second",
      [
        line("resent", "packets resent", "warning"),
        line("refused_calls", "calls and moves refused", "bad"),
      ],
      number,
    ),
    new Chart("Save backlog", [line("save_backlog", "waiting for the disk", "other")], number),
  ];
  const refresh = async () => {
    /** @type {Overview} */
    const server = await get("overview");
    const { clients, late_ticks, panics, is_overloaded } = server;
    figures.replaceChildren(
      figure(
        "State",
        is_overloaded ? "Overloaded" : "Running",
        `for ${duration(server.seconds)}`,
        is_overloaded ? "bad" : "good",
      ),
      figure("Clients", number(clients), `of ${number(server.max_clients)}`),
      figure(
        "Late ticks",
        number(late_ticks),
        `of ${number(server.ticks)}`,
        late_ticks > server.ticks / 100 ? "warning" : "",
      ),
      figure("Logins", number(server.logins), `and ${number(server.refused_logins)} refused`),
      figure("Dropped", number(server.dropped), "sessions that failed"),
      figure("Panics", number(panics), "in the game's code", panics > 0 ? "bad" : ""),
    );
    for (const chart of charts)
      chart.show(server.samples, chart === tick ? server.tick_ms : undefined);
  };
  const element = h("div", "stack", figures, h("div", "charts", ...charts.map((it) => it.element)));
  return { element, refresh, interval: 1000 };
}
