// The installed package in headless Chromium, against the `mirror` server.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type Server as Listener } from "node:net";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import type { Page } from "playwright-core";
import sirv from "sirv";

import { launch, start } from "./harness.js";
import type * as scenarios from "./page.js";

type Scenarios = typeof scenarios;

const scratch = mkdtempSync(`${tmpdir()}/bw-web-`);
const expectedText = readFileSync("defs-fixtures/mirror/everything.txt", "utf8").trim();
const browser = await launch("--host-resolver-rules=MAP *.example 127.0.0.1");
const sitePort = await listen(createHttpServer(sirv(".", { dev: true })));
const plain = await mirror("");

async function listen(listener: Listener): Promise<string> {
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve));
  listener.unref();
  return String((listener.address() as AddressInfo).port);
}

async function mirror(settings: string): Promise<scenarios.Server & { port: string }> {
  const keyFile = `${mkdtempSync(`${scratch}/key-`)}/key.pem`;
  const command = `${process.env.BW_BUILD ?? "target/debug"}/examples/mirror`;
  const { found: port } = await start(command, [keyFile, settings], /listening on .*:(\d+)/);
  return { url: `ws://localhost:${port}`, port, publicKey: readFileSync(keyFile, "utf8") };
}

async function open(host = "localhost"): Promise<Page> {
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  await page.goto(`http://${host}:${sitePort}/bindings/web/test/index.html`);
  return page;
}

async function run<Name extends keyof Scenarios>(
  page: Page,
  name: Name,
  ...args: Parameters<Scenarios[Name]>
): Promise<Awaited<ReturnType<Scenarios[Name]>>> {
  const call = `import("./dist/page.js").then((it) => it.${name}(...${JSON.stringify(args)}))`;
  return await page.evaluate<ReturnType<Scenarios[Name]>>(call);
}

void test("every type goes both ways, and a wrong value is named", async () => {
  const { sent, ...rest } = await run(await open(), "everyType", plain);
  assert.deepEqual(rest, {
    received: sent,
    stored: sent,
    text: expectedText,
    errors: [
      "Error: Mirror.echo.value.uint8: expected an integer from 0 to 255, not 256",
      "Error: Mirror.echo: int64: expected a safe integer or a bigint",
      "Error: Mirror.echo: pouch: gems: [0]: expected a safe integer or a bigint",
    ],
    afterwards: "Error: there is no session",
  });
});

void test("a change to a part gives its path and what was there", async () => {
  const { changes, bags } = await run(await open(), "nestedChanges", plain);
  const bag = (gems: number[], wear: number): object => ({ gems, strap: { wear } });
  assert.deepEqual(JSON.parse(bags), [{ gems: [3], strap: null }, bag([5], 0), bag([], 6)]);
  assert.deepEqual(JSON.parse(`[${changes.join()}]`), [
    { kind: "replaced", old: [] },
    { kind: "slice", path: [], start: 0, end: 2, old: [bag([1], 0)] },
    { kind: "nested", path: [1, "gems", 0], old: 4 },
    { kind: "nested", path: [2, "strap", "wear"], old: 0 },
    { kind: "nested", path: [0, "strap"], old: { wear: 0 } },
    { kind: "slice", path: [2, "gems"], start: 0, end: 0, old: [2] },
    [4, 2],
  ]);
});

void test("a challenge is solved in a worker", async () => {
  const server = await mirror("challenge = 'cuckoo_cycle'");
  assert.equal(await run(await open(), "workersOfLogin", server), 1);
});

void test("a session goes on with no timers, and after a freeze longer than its time-out", async () => {
  assert.equal(await run(await open(), "withoutTimers", plain), expectedText);

  const page = await open();
  await run(page, "beforeFreezing", plain);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Debugger.enable");
  await devtools.send("Debugger.pause");
  await sleep(5000);
  await devtools.send("Debugger.resume");
  assert.equal(await run(page, "afterFreezing"), expectedText);
});

void test("both sockets of a session close cleanly", async () => {
  assert.deepEqual(await run(await open(), "closeCodes", plain), [1000, 1000]);
});

void test("disposing of a client ends its session", async () => {
  const expected = ["offline", "Error: the entity is gone", "online"];
  assert.deepEqual(await run(await open(), "afterDisposal", plain), expected);
});

void test("a page from another site gets in only if it is listed", async () => {
  const page = await open("game.example");
  assert.match(await run(page, "outcome", plain, "stranger"), /does not allow this page's site/);
  const server = await mirror(`allowed_origins = ['http://game.example:${sitePort}']`);
  assert.equal(await run(page, "outcome", server, "guest"), "online");
  assert.match(await run(page, "outcome", server, "guest"), /already/);
});

void test("the manual's nginx serves wss:// and keeps clients' addresses", async () => {
  const server = await mirror("[limits]\nclients_per_address = 1\ntrusts_loopback = false");
  const free = createServer();
  const port = await listen(free);
  free.close();
  const certificate = `req -x509 -newkey rsa:2048 -nodes -subj /CN=game.example -keyout key.pem -out cert.pem`;
  execFileSync("openssl", certificate.split(" "), { cwd: scratch, stdio: "ignore" });
  const site = (/```nginx\n(.*?)```/s.exec(readFileSync("docs/web.md", "utf8"))?.[1] ?? "")
    .replace("443", `127.0.0.1:${port}`)
    .replace("20013", server.port)
    .replaceAll("/etc/ssl/game", scratch);
  const main = `daemon off; pid nginx.pid; events {} http { access_log off; ${site} }`;
  writeFileSync(`${scratch}/nginx.conf`, main);
  const nginx = spawn("nginx", ["-p", scratch, "-c", "nginx.conf", "-e", "stderr"], {
    stdio: "inherit",
  });
  after(() => nginx.kill());

  // Chromium cannot choose its own address, so each client comes through a relay that can.
  const from = async (localAddress: string): Promise<scenarios.Server> => {
    const relay = createServer((inward) => {
      const outward = connect({ host: "127.0.0.1", port: Number(port), localAddress });
      inward.on("error", () => outward.destroy()).unref();
      outward.on("error", () => inward.destroy()).unref();
      inward.pipe(outward).pipe(inward);
    });
    return { ...server, url: `wss://game.example:${await listen(relay)}/play` };
  };
  const page = await open();
  assert.equal(await run(page, "outcome", await from("127.0.0.2"), "first"), "online");
  assert.match(await run(page, "outcome", await from("127.0.0.2"), "second"), /too many|rate/i);
  assert.equal(await run(page, "outcome", await from("127.0.0.3"), "third"), "online");
});
