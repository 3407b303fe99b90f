import { get } from "./api.js";
import { Table, act, ask, button, h, number, searchBox } from "./dom.js";

function passwordBox() {
  return h("input", { type: "password", required: true, autocomplete: "new-password" });
}

function askToAdd() {
  const name = h("input", { required: true });
  const password = passwordBox();
  ask(
    "Add an account",
    "Add",
    [
      ["Name", name],
      ["Password", password],
    ],
    () => act("POST", "accounts", { name: name.value, password: password.value }),
  );
}

/** @param {string} name */
function cells(name) {
  const setPassword = () => {
    const password = passwordBox();
    ask(`Set the password of ${name}`, "Set", [["New password", password]], () =>
      act("PUT", "accounts", { name, password: password.value }),
    );
  };
  const remove = () => {
    ask(
      `Remove ${name}?`,
      "Remove",
      [["All of its saves are deleted too. This cannot be undone.", null]],
      () => act("DELETE", `accounts?name=${encodeURIComponent(name)}`),
    );
  };
  return [
    h("td", {}, h("bdi", {}, name)),
    h("td", "actions", button("Set password", setPassword), button("Remove", remove)),
  ];
}

/** @returns {import("./dom.js").Page} */
export function accounts() {
  const search = searchBox("Name");
  const count = h("span", "faint grow");
  const table = new Table([], cells);
  const refresh = async () => {
    /** @type {{matching: number, accounts: string[]}} */
    const { matching, accounts } = await get("accounts", { search: search.value });
    table.show(
      accounts,
      (name) => name,
      search.value === "" ? "There are no accounts yet." : "No account matches.",
    );
    count.textContent =
      matching > accounts.length
        ? `The first ${number(accounts.length)} of ${number(matching)}`
        : "";
  };
  const top = h(
    "div",
    "row",
    h("h2", {}, "Accounts"),
    search,
    count,
    button("Add an account", askToAdd, "primary"),
  );
  // A search reads every name, and holds up saves meanwhile.
  return { element: h("section", "card stack", top, table.element), refresh, interval: 60_000 };
}
