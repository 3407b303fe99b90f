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

/**
 * Starts a program, and waits for a line that matches each pattern in turn. `found` is the first
 * group of the first pattern, and `others` has those of the rest.
 */
export async function start(
  command: string,
  args: string[],
  ...patterns: RegExp[]
): Promise<{ child: ChildProcess; found: string; others: string[] }> {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  after(() => child.kill());
  const groups: string[] = [];
  for await (const line of createInterface(child.stdout)) {
    groups.push(...(patterns[groups.length]?.exec(line)?.slice(1, 2) ?? []));
    const [found, ...others] = groups;
    if (found !== undefined && groups.length === patterns.length) {
      child.stdout.resume();
      return { child, found, others };
    }
  }
  throw new Error(`${command} ended without printing ${String(patterns[groups.length])}`);
}
