import { get } from "./api.js";
import { Table, h, refreshNow, searchBox } from "./dom.js";

/** @typedef {{time: number, level: string, source: string, text: string}} Line */

/** @param {Line} line */
function cells({ time, level, source, text }) {
  const colour = level === "ERROR" ? "bad" : level === "WARN" ? "warning" : "faint";
  const kind = level === "INFO" && !source.startsWith("bw_") ? source : level.toLowerCase();
  return [
    h("td", "faint tight", new Date(1000 * time).toLocaleString("sv")),
    h("td", `${colour} tight`, kind),
    h("td", "code", text),
  ];
}

/** @returns {import("./dom.js").Page} */
export function log() {
  const search = searchBox("Text");
  const onlyProblems = h("input", { type: "checkbox", onchange: refreshNow });
  const table = new Table([], cells);
  const refresh = async () => {
    /** @type {{lines: Line[]}} */
    const { lines } = await get("log");
    const wanted = search.value.toLowerCase();
    const shown = lines.filter(
      (it) =>
        it.text.toLowerCase().includes(wanted) && !(onlyProblems.checked && it.level === "INFO"),
    );
    table.show(
      shown.reverse(),
      (it) => `${String(it.time)} ${it.text}`,
      lines.length === 0 ? "Nothing has been logged." : "No line matches.",
    );
  };
  const top = h(
    "div",
    "row",
    h("h2", {}, "Recent log"),
    search,
    h("label", "row", onlyProblems, "Only warnings and errors"),
  );
  return { element: h("section", "card stack", top, table.element), refresh, interval: 2000 };
}
