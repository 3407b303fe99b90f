import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { launch, start } from "../../bindings/web/test/harness.js";

const { BW = "bw", SCRATCH = ".", PLAYERS = "120", SCREENSHOTS } = process.env;
const MARKUP = "<img src=x onerror=alert(1)>";
const RES = ["-qr", "defs-fixtures/arena/res"];

cpSync("examples/arena/scripts", `${SCRATCH}/scripts`, { recursive: true });
mkdirSync(`${SCRATCH}/extensions`);
writeFileSync(`${SCRATCH}/server.toml`, 'name = "The arena"\nradius = 40\nmax_clients = 5000\n');
const serving = await start(
  BW,
  ["serve", ...RES, "--guests", "--listen=127.0.0.1:0", "--admin=127.0.0.1:0"].concat(
    ["data", "scripts", "extensions"].map((name) => `--${name}=${SCRATCH}/${name}`),
    `--config=${SCRATCH}/server.toml`,
  ),
  /listening on (\S+)/,
  /(http:\S+)/,
);
const { found: address, others } = serving;
const CLIENT = [address, ...RES, `--public-key=${SCRATCH}/data/loginapp.pubkey`];

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const faults: string[] = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("dialog", (dialog) => faults.push(dialog.message()));
page.on("request", (request) => {
  if (!request.url().startsWith(others[0] ?? "")) faults.push(request.url());
});
await page.goto(others[0] ?? "");

const clients: ChildProcess[] = [];

function run(...args: string[]) {
  const env = { ...process.env, BIGWORLD_PASSWORD: "" };
  const child = spawn(BW, args, { env, stdio: ["pipe", "ignore", "ignore"] });
  clients.push(child);
  return child;
}

async function look(name: string): Promise<void> {
  if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}.png` });
}

async function sees(selector: string, text: string | RegExp, timeout = 15_000): Promise<void> {
  await page.locator(selector).filter({ hasText: text }).first().waitFor({ timeout });
}

async function press(name: string, within = "body"): Promise<void> {
  await page.locator(within).getByRole("button", { name, exact: true }).first().click();
}

async function open(name: string): Promise<void> {
  await page.getByRole("link", { name, exact: true }).click();
}

after(() => {
  for (const client of clients) client.kill();
  assert.deepEqual(faults, []);
});

void test("only the token signs in", async () => {
  await page.getByLabel("Token").fill("guess");
  await press("Sign in");
  await sees("[role=alert]", "That is not the token");
  await look("sign-in");
  await page.getByLabel("Token").fill(readFileSync(`${SCRATCH}/data/admin.token`, "utf8"));
  await press("Sign in");
  await sees("h1", "The arena");
  await open("Players");
  await sees(".empty", "Nobody is online");
  await look("players-empty");
});

void test("one player is found among many, and a name stays text", async () => {
  writeFileSync(`${SCRATCH}/scenario`, 'base.enterWorld ["$name"]\n');
  const range = 10 * Math.sqrt(Number(PLAYERS));
  const walk = [`--range=${String(range)}`, `--speed=${String(range / 10)}`, "--duration=1h"];
  run("bots", ...CLIENT, ...walk, `--count=${PLAYERS}`, `--scenario=${SCRATCH}/scenario`);
  const count = Number(PLAYERS).toLocaleString("en");
  await sees("span", `1 to 50 of ${count}`, 30_000 + 30 * Number(PLAYERS));
  await look("players");
  await press("Next");
  await sees("span", "51 to 100");

  const marked = run("connect", ...CLIENT, "-u", MARKUP);
  marked.stdin.write(`base.enterWorld ${JSON.stringify([MARKUP])}\n`);
  await page.getByLabel("Name or address").fill("<IMG");
  await sees("span", "1 to 1 of 1");
  await page.waitForTimeout(2500);
  await page.locator("tbody a").click();
  await sees("aside", `played by ${MARKUP}`);
  await sees("aside tr", /health\s*\d+/);
  assert.equal(await page.locator("img").count(), 0);
  await look("map");
});

void test("a player is banned and let back", async () => {
  await open("Players");
  await page.getByLabel("Name or address").fill("<img");
  await sees("span", "1 to 1 of 1");
  await press("Ban");
  await page.getByLabel("Reason").fill("<b>rude</b>");
  await look("ban");
  await press("Ban", "dialog");
  await sees(".empty", "No player matches");
  await sees("td", "<b>rude</b>");
  await press("Unban");
  await sees(".empty", "Nobody is banned");
});

void test("an account is added, backed up and removed", async () => {
  await open("Accounts");
  await press("Add an account");
  await page.locator("dialog").getByLabel("Name").fill("carol");
  await page.getByLabel("Password").fill("a secret");
  await press("Add", "dialog");
  await sees("td", "carol");
  await press("Back up now");
  await sees(".toast", "backed up to");
  await look("accounts");
  await press("Remove");
  await press("Remove", "dialog");
  await sees(".empty", "no accounts yet");
});

void test("an extension is uploaded, and a broken script is shown with its line", async () => {
  await open("Code");
  writeFileSync(`${SCRATCH}/Extension.xml`, "<Extension/>");
  execFileSync("zip", ["-q", "club.zip", "Extension.xml"], { cwd: SCRATCH });
  await page.locator("input[accept='.zip']").setInputFiles(`${SCRATCH}/club.zip`);
  await sees("tr", /club\s*Running/);
  writeFileSync(`${SCRATCH}/scripts/Ferry.lua`, "\nlocal = 1");
  await sees("tr", /Old version running.*Ferry\.lua:2:/);
  await look("code");
  await open("Log");
  await sees("td", `banned "${MARKUP}"`);
  await look("log");
});

void test("the overview fits a phone, and says when the server is gone", async () => {
  await open("Overview");
  await sees(".figures", Number(PLAYERS).toLocaleString("en"));
  if (SCREENSHOTS) await page.waitForTimeout(45_000);
  await look("overview");
  await page.setViewportSize({ width: 390, height: 844 });
  await page.waitForFunction("document.documentElement.scrollWidth <= 390");
  await look("phone");
  serving.child.kill();
  await sees(".banner", "cannot be reached");
  await look("gone");
});
