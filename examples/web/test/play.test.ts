import assert from "node:assert/strict";
import { test } from "node:test";

import type { Page } from "playwright-core";

import { launch, start } from "../../../bindings/web/test/harness.js";

const MARKUP = "<img src=x onerror=document.title='ran'>";

const { child: site, found: port } = await start("examples/web/run", [], /Local:.*:(\d+)/);
const browser = await launch();
const phone = await browser.newPage({
  viewport: { width: 390, height: 844 },
  deviceScaleFactor: 2,
  hasTouch: true,
  isMobile: true,
});
const desktop = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const errors: Error[] = [];
for (const page of [phone, desktop]) {
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(`http://127.0.0.1:${port}/`);
}

async function look(page: Page, name: string): Promise<void> {
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  }
}

async function join(page: Page, name: string, outcome: string): Promise<void> {
  await page.fill("#name", name);
  await page.click("#enter");
  await page.waitForSelector(`#gate[data-state=${outcome}]`, { state: "attached" });
}

async function sees(page: Page, selector: string, text: string | RegExp): Promise<void> {
  await page.locator(selector).filter({ hasText: text }).waitFor();
}

/** Taps the ground so many metres east and north of the phone's player. */
async function tap(east: number, north: number): Promise<void> {
  const field = await phone.locator("#field").boundingBox();
  assert.ok(field);
  const scale = field.width / 44;
  await phone.touchscreen.tap(field.width / 2 + east * scale, field.height / 2 - north * scale);
}

void test("a name that is playing is refused, and another gets in", async () => {
  await look(phone, "phone-gate");
  await join(phone, "Alice", "playing");
  await join(desktop, "Alice", "refused");
  await sees(desktop, "#gate-text", "already");
  await look(desktop, "desktop-refused");
  await join(desktop, "<i>Bob", "playing");
  await sees(desktop, "#event-log", "Alice entered");
});

void test("a touch walks, and the other player sees it arrive", async () => {
  await tap(0, -5);
  const field = await desktop.locator("#field").boundingBox();
  assert.ok(field);
  await phone.waitForTimeout(2000);
  await desktop.mouse.click(field.width / 2, field.height / 2 + (5 * field.height) / 44);
  await sees(desktop, "#selected-name", "Alice");
  await sees(desktop, "#properties", /z: -(4\.9|5)/);
});

void test("a touch selects, and a strike takes health", async () => {
  await tap(0, 5);
  await sees(phone, "#selected-name", "<i>Bob");
  await phone.tap("#act");
  await sees(desktop, "#event-log", /<i>Bob onHit\(\d+, 25\)/);
  await sees(phone, "#properties", /health\d\dmaxHealth|maxHealth120.*health\d\d/);
});

void test("chat goes both ways, and stays text", async () => {
  await desktop.fill("#chat-text", MARKUP);
  await desktop.keyboard.press("Enter");
  await sees(phone, "#unread", "1");
  await phone.tap("nav [data-tab=chat]");
  await sees(phone, "#chat-log", `<i>Bob ${MARKUP}`);
  await phone.fill("#chat-text", "Mind the wolves!");
  await phone.tap("#chat-form button");
  await sees(desktop, "#chat-log", "Alice Mind the wolves!");
  assert.equal(await phone.locator("aside img, aside i").count(), 0);
  await look(phone, "phone-chat");
  await look(desktop, "desktop");
});

void test("the page fits a phone", async () => {
  for (const tab of ["events", "chat", "selected"]) {
    await phone.tap(`nav [data-tab=${tab}]`);
    const size = await phone.evaluate(() => [
      document.body.scrollWidth,
      document.body.scrollHeight,
    ]);
    assert.deepEqual(size, [390, 844]);
  }
});

void test("a player can leave, and a lost connection is shown", async () => {
  await desktop.click("#leave");
  await desktop.waitForSelector("#gate[data-state=ready]");
  site.kill();
  await phone.waitForSelector("#gate[data-state=lost]");
  await look(phone, "phone-lost");
  await join(phone, "Alice", "refused");
  assert.deepEqual(errors, []);
});
