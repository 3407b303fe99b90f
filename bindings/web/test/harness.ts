// Chromium and servers, for a test file. Both are stopped when its tests end.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";

import { type Browser, chromium } from "playwright-core";

/** With these, Chromium contacts nothing by itself. */
const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
];

export async function launch(...args: string[]): Promise<Browser> {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: [...QUIET, ...args] });
  after(() => browser.close());
  return browser;
}

/** Starts a program, and waits for a line that matches. `found` is the pattern's first group. */
export async function start(
  command: string,
  args: string[],
  pattern: RegExp,
): Promise<{ child: ChildProcess; found: string }> {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  after(() => child.kill());
  for await (const line of createInterface(child.stdout)) {
    const found = pattern.exec(line)?.[1];
    if (found !== undefined) {
      child.stdout.resume();
      return { child, found };
    }
  }
  throw new Error(`${command} ended without printing ${String(pattern)}`);
}
