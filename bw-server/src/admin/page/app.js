// The sign-in, the tabs, and the loop that keeps the open page up to date.

import { accounts } from "./accounts.js";
import { Refusal, describe, get, hasToken, setToken } from "./api.js";
import { code } from "./code.js";
import { act, button, empty, h } from "./dom.js";
import { log } from "./log.js";
import { map } from "./map.js";
import { overview } from "./overview.js";
import { players } from "./players.js";

/** @type {Record<string, (argument?: string) => import("./dom.js").Page>} */
const PAGES = { overview, map, players, accounts, code, log };

const title = h("h1", {}, "Server admin");
const main = h("main");
const nav = h("nav");
/** It is aborted when another page is opened. */
let visit = new AbortController();

/** @param {string} [problem] */
function showSignIn(problem) {
  visit.abort();
  setToken(null);
  const token = h("input", {
    type: "password",
    required: true,
    pattern: " *[!-~]+ *",
    ariaLabel: "Token",
    placeholder: "Token",
  });
  const form = h(
    "form",
    "sign-in card stack",
    h("h1", {}, "Server admin"),
    h("p", "faint", "Paste the content of admin.token, which is in the server's data folder."),
    token,
    problem === undefined ? null : h("p", { className: "bad", role: "alert" }, problem),
    h("button", "primary", "Sign in"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    setToken(token.value.trim());
    showShell();
  };
  document.body.replaceChildren(form);
  token.focus();
}

function showShell() {
  const backUp = button("Back up now", async () => {
    backUp.disabled = true;
    await act("POST", "backups");
    backUp.disabled = false;
  });
  const signOut = button("Sign out", () => {
    showSignIn();
  });
  document.body.replaceChildren(
    h("header", {}, title, nav, h("div", "row", backUp, signOut)),
    main,
  );
  void showName();
  void showPage();
}

async function showName() {
  try {
    /** @type {{name: string}} */
    const { name } = await get("overview");
    document.title = title.textContent = name;
  } catch {
    // The open page says what is wrong.
  }
}

async function showPage() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [asked = "", argument] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "overview";
  const tab = (/** @type {string} */ it) =>
    h(
      "a",
      { href: `#${it}`, ariaCurrent: it === name ? "page" : null },
      it.charAt(0).toUpperCase() + it.slice(1),
    );
  nav.replaceChildren(...Object.keys(PAGES).map(tab));

  const page = (PAGES[name] ?? overview)(argument);
  const banner = h("p", { className: "banner", role: "alert", hidden: true });
  const loading = empty("Loading…");
  page.element.hidden = true;
  main.replaceChildren(banner, loading, page.element);
  let wake = () => {};
  /** @type {Promise<void>} */
  let asksAgain;
  addEventListener(
    "refresh",
    () => {
      wake();
    },
    { signal },
  );
  while (!signal.aborted) {
    asksAgain = new Promise((resolve) => (wake = resolve));
    try {
      if (!document.hidden) await refresh(page, loading);
      banner.hidden = true;
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) {
        showSignIn("That is not the token.");
        return;
      }
      loading.hidden = true;
      banner.textContent = `${describe(error)} Trying again…`;
      banner.hidden = false;
    }
    await Promise.race([asksAgain, new Promise((resolve) => setTimeout(resolve, page.interval))]);
  }
}

/**
 * @param {import("./dom.js").Page} page
 * @param {HTMLElement} loading
 */
async function refresh(page, loading) {
  await page.refresh();
  loading.hidden = true;
  page.element.hidden = false;
}

addEventListener("hashchange", () => {
  if (hasToken()) void showPage();
});
if (hasToken()) showShell();
else showSignIn();
