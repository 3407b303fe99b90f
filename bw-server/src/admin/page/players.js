import { get } from "./api.js";
import { Table, act, ask, button, duration, h, number, refreshNow, searchBox } from "./dom.js";

const PAGE = 50;
/** @type {[string, number][]} */
const BAN_TIMES = [
  ["An hour", 3600],
  ["A day", 86_400],
  ["A week", 7 * 86_400],
  ["For ever", 1e12],
];

/**
 * @typedef {object} Player
 * @property {number} id
 * @property {string} name
 * @property {boolean} is_guest
 * @property {string} address
 * @property {number | null} entity
 * @property {number} seconds
 * @property {number | null} round_trip_ms
 * @property {number} loss
 */

/** @typedef {{name: string, seconds: number, reason: string}} Ban */

function askToBan(value = "") {
  const name = h("input", { value, required: true });
  const time = h(
    "select",
    {},
    ...BAN_TIMES.map(([label, seconds]) => h("option", { value: String(seconds) }, label)),
  );
  const reason = h("input", { maxLength: 200 });
  ask(
    "Ban a name",
    "Ban",
    [
      ["Name", name],
      ["For", time],
      ["Reason, which the player is told", reason],
    ],
    () =>
      act("POST", "bans", { name: name.value, seconds: Number(time.value), reason: reason.value }),
  );
}

/** @param {Player} player */
function playerCells({ id, name, is_guest, address, entity, seconds, round_trip_ms, loss }) {
  const kick = () => {
    ask(`Kick ${name}?`, "Kick", [], () => act("POST", `players/${String(id)}/kick`));
  };
  return [
    h("td", {}, h("bdi", {}, name), is_guest ? h("span", "faint", " (guest)") : null),
    h("td", "faint", address),
    h("td", {}, entity === null ? "–" : h("a", { href: `#map/${String(entity)}` }, String(entity))),
    h("td", {}, duration(seconds)),
    h(
      "td",
      (round_trip_ms ?? 0) > 400 ? "warning" : "",
      round_trip_ms === null ? "–" : `${number(round_trip_ms)} ms`,
    ),
    h("td", loss > 0.05 ? "warning" : "", `${number(100 * loss, 1)}%`),
    h(
      "td",
      "actions",
      button("Kick", kick),
      button("Ban", () => {
        askToBan(name);
      }),
    ),
  ];
}

/** @param {Ban} ban */
function banCells({ name, seconds, reason }) {
  const unban = () => act("DELETE", `bans?name=${encodeURIComponent(name)}`);
  return [
    h("td", {}, h("bdi", {}, name)),
    h("td", {}, duration(seconds)),
    h("td", {}, h("bdi", {}, reason)),
    h("td", "actions", button("Unban", unban)),
  ];
}

/** @returns {import("./dom.js").Page} */
export function players() {
  let offset = 0;
  let sort = "name";
  const search = searchBox("Name or address", () => (offset = 0));
  const turn = (/** @type {number} */ by) => () => {
    offset = Math.max(0, offset + by);
    refreshNow();
  };
  const previous = button("Previous", turn(-PAGE));
  const next = button("Next", turn(PAGE));
  const count = h("span", "faint grow");

  /** @type {Map<string, HTMLElement>} */
  const sortable = new Map();
  const heading = (/** @type {string} */ label, /** @type {string} */ key) => {
    const choose = () => {
      sort = key;
      turn(-offset)();
    };
    const cell = h("th", {}, button(`${label} ↕`, choose, "plain"));
    sortable.set(key, cell);
    return cell;
  };
  const headings = [
    heading("Name", "name"),
    "Address",
    "Entity",
    heading("Online", "seconds"),
    heading("Round trip", "round_trip_ms"),
    heading("Loss", "loss"),
    "",
  ];
  const online = new Table(headings, playerCells);
  const banned = new Table(["Name", "Time left", "Reason", ""], banCells);

  const refresh = async () => {
    /** @type {{online: number, matching: number, players: Player[]}} */
    const found = await get("players", {
      search: search.value,
      sort,
      offset: String(offset),
      limit: String(PAGE),
    });
    /** @type {{bans: Ban[]}} */
    const { bans } = await get("bans");
    if (offset > 0 && found.players.length === 0) turn(-PAGE)();
    online.show(
      found.players,
      (it) => String(it.id),
      found.online === 0 ? "Nobody is online." : "No player matches.",
    );
    banned.show(bans, (it) => it.name, "Nobody is banned.");
    const last = offset + found.players.length;
    count.textContent =
      found.matching === 0
        ? ""
        : `${number(offset + 1)} to ${number(last)} of ${number(found.matching)}`;
    previous.disabled = offset === 0;
    next.disabled = last >= found.matching;
    for (const [key, cell] of sortable)
      cell.ariaSort = key !== sort ? null : key === "name" ? "ascending" : "descending";
  };
  const element = h(
    "div",
    "stack",
    h(
      "section",
      "card stack",
      h("div", "row", h("h2", {}, "Online"), search, count, previous, next),
      online.element,
    ),
    h(
      "section",
      "card stack",
      h(
        "div",
        "row",
        h("h2", "grow", "Bans"),
        button("Ban a name", () => {
          askToBan();
        }),
      ),
      banned.element,
    ),
  );
  return { element, refresh, interval: 2000 };
}
