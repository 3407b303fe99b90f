// The entity scripts and the extensions.

import { get } from "./api.js";
import { Table, act, button, h, number } from "./dom.js";

/**
 * @typedef {object} Status
 * @property {string} [name] That of an extension.
 * @property {boolean} is_running
 * @property {number} loads
 * @property {string | null} load_error
 * @property {number} errors
 * @property {string | null} last_error
 */

/**
 * @param {string} label
 * @param {string} accept
 * @param {(fileName: string) => string} pathOf
 */
function uploader(label, accept, pathOf) {
  const input = h("input", { type: "file", accept, hidden: true });
  input.onchange = async () => {
    const file = input.files?.[0];
    if (file !== undefined) await act("PUT", pathOf(encodeURIComponent(file.name)), file);
    input.value = "";
  };
  return h(
    "span",
    {},
    input,
    button(label, () => {
      input.click();
    }),
  );
}

/** @param {Status} status */
function cells({ name, is_running, loads, load_error, errors, last_error }) {
  const path = name === undefined ? "scripts" : `extensions/${encodeURIComponent(name)}`;
  const [state, colour] = !is_running
    ? ["Stopped", "bad"]
    : load_error === null
      ? ["Running", "good"]
      : ["Old version running", "warning"];
  const details = h(
    "div",
    "stack",
    h("span", "faint", `Loads: ${number(loads)}. Errors since the last: ${number(errors)}.`),
    load_error === null ? null : h("pre", "bad", load_error),
    last_error === null ? null : h("pre", "warning", last_error),
  );
  return [
    h("td", "tight", h("bdi", {}, name ?? "All entity scripts")),
    h("td", "tight", h("span", `badge ${colour}`, state)),
    h("td", {}, details),
    h(
      "td",
      "actions tight",
      button("Reload", () => act("POST", `${path}/reload`)),
    ),
  ];
}

/** @returns {import("./dom.js").Page} */
export function code() {
  const scripts = new Table([], cells);
  const extensions = new Table([], cells);
  const uploadScript = uploader("Upload a script", ".lua", (name) => `scripts/files/${name}`);
  const uploadZip = uploader(
    "Upload a zip",
    ".zip",
    (name) => `extensions/${name.replace(/\.zip$/i, "")}`,
  );
  const refresh = async () => {
    /** @type {{scripts: Status | null, extensions: Status[] | null}} */
    const found = await get("code");
    scripts.show(
      found.scripts === null ? [] : [found.scripts],
      () => "",
      "This game has no scripts.",
    );
    const absence =
      found.extensions === null
        ? "This game has no extensions."
        : "No extension is deployed. A zip's name becomes that of its extension.";
    extensions.show(found.extensions ?? [], (it) => it.name ?? "", absence);
    uploadScript.hidden = found.scripts === null;
    uploadZip.hidden = found.extensions === null;
  };
  const element = h(
    "div",
    "stack",
    h(
      "section",
      "card stack",
      h("div", "row", h("h2", "grow", "Scripts"), uploadScript),
      scripts.element,
    ),
    h(
      "section",
      "card stack",
      h("div", "row", h("h2", "grow", "Extensions"), uploadZip),
      extensions.element,
    ),
  );
  return { element, refresh, interval: 1000 };
}
