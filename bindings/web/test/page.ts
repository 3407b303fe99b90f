// The half of each test that runs in the page, against the `mirror` server.

import { Client, type Entity, LogOnError, type Options } from "bigworld-client";

import {
  definitions,
  type EntityTypes,
  type Everything,
  type MirrorStub,
} from "./generated/entities.js";

export interface Server {
  readonly url: string;
  readonly publicKey: string;
}

type Mirror = Entity<EntityTypes, "Mirror">;

const bytes = (text: string): Uint8Array => new TextEncoder().encode(text);

const SAMPLE: Everything = {
  int8: -128,
  int16: -32768,
  int32: -(2 ** 31),
  int64: 1n - 2n ** 63n,
  uint8: 255,
  uint16: 65535,
  uint32: 2 ** 32 - 1,
  uint64: 2n ** 64n - 1n,
  float32: Math.fround(0.1),
  float64: 0.1,
  vector2: { x: 1, y: 2 },
  vector3: { x: 3, y: 4, z: 5 },
  vector4: { x: 6, y: 7, z: 8, w: 9.5 },
  string: "é\0\udcff",
  unicode: "é😀",
  wide: "😀é",
  blob: Uint8Array.of(0, 255),
  python: bytes("N."),
  mailbox: bytes("abcdefghijkl"),
  link: "00000001.00000002.00000003.FFFFFFFF",
  noLink: null,
  user: bytes("u"),
  pair: ["a", ""],
  tuple: [2n ** 53n + 1n],
  pouch: { gems: [1, 2], strap: null, gems_: -3 },
  words: { class: 4, errno: 5, ["__proto__"]: { wear: 6 } },
};

/** Text that tells a bigint from a number, and bytes from an array. */
function show(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) =>
    typeof part === "bigint" ? `${String(part)}n` : part,
  );
}

async function join(
  { url, publicKey }: Server,
  name: string,
  stub: MirrorStub = {},
  options: Partial<Options<EntityTypes>> = {},
): Promise<{ client: Client<EntityTypes>; player: Mirror }> {
  const stubs = { Mirror: () => stub };
  const client = await Client.create({ definitions, publicKey, stubs, ...options });
  const entered = new Promise<Mirror>((resolve) => {
    client.on("enter", (entity) => {
      if (entity.type === "Mirror" && entity.isPlayer) {
        resolve(entity);
      }
    });
  });
  await client.logOn(url, name, "");
  return { client, player: await entered };
}

async function echo(client: Client<EntityTypes>, player: Mirror): Promise<readonly unknown[]> {
  player.cell.echo(SAMPLE);
  return new Promise((resolve, reject) => {
    client.on("call", (_entity, _method, args) => {
      resolve(args);
    });
    client.on("loggedOff", (reason) => {
      reject(new Error(reason));
    });
  });
}

function messageOf(mistake: () => void): string {
  try {
    mistake();
    return "no error";
  } catch (error) {
    return String(error);
  }
}

export async function everyType(server: Server): Promise<Record<string, unknown>> {
  const { client, player } = await join(server, "types");
  const [value, text] = await echo(client, player);
  const mistakes = [
    { ...SAMPLE, uint8: 256 },
    { ...SAMPLE, int64: (2 ** 53) as unknown as bigint },
    { ...SAMPLE, pouch: { ...SAMPLE.pouch, gems: ["1"] as unknown as number[] } },
  ];
  const errors = mistakes.map((mistake) =>
    messageOf(() => {
      player.cell.echo(mistake);
    }),
  );
  await client.logOff();
  const afterwards = messageOf(player.cell.rearrange);
  const stored = show(player.props.everything);
  return { sent: show(SAMPLE), received: show(value), stored, text, errors, afterwards };
}

export async function nestedChanges(server: Server): Promise<{ changes: string[]; bags: string }> {
  const changes: string[] = [];
  const stub: MirrorStub = {};
  const { client, player } = await join(server, "parts", stub);
  await new Promise<void>((resolve) => {
    stub.set_bags_ = (change) => {
      changes.push(show(change));
      throw new Error("a stub's exception stops nothing");
    };
    stub.constructor_ = (first, second) => {
      changes.push(show([first, second]));
      resolve();
    };
    player.cell.rearrange();
    player.base.new(4, 2);
  });
  await client.logOff();
  return { changes, bags: show(player.props.bags) };
}

/** How many workers a login starts. */
export async function workersOfLogin(server: Server): Promise<number> {
  let workers = 0;
  window.Worker = class extends Worker {
    constructor(url: URL, options: WorkerOptions) {
      super(url, options);
      workers += 1;
    }
  } as typeof Worker;
  await join(server, "solver");
  return workers;
}

/** A tab in the background gets no frames, and its timers may wait for a minute. */
export async function withoutTimers(server: Server): Promise<unknown> {
  const { client, player } = await join(server, "hidden");
  window.setTimeout = (() => 0) as unknown as typeof setTimeout;
  await echo(client, player);
  return (await echo(client, player))[1];
}

let sleeper: Awaited<ReturnType<typeof join>> | undefined;

export async function beforeFreezing(server: Server): Promise<void> {
  sleeper = await join(server, "frozen", {}, { timeout: 3 });
}

export async function afterFreezing(): Promise<unknown> {
  return sleeper && (await echo(sleeper.client, sleeper.player))[1];
}

/** The close codes of the session's sockets, once the server has logged it off. */
export async function closeCodes(server: Server): Promise<number[]> {
  const closes: Promise<number>[] = [];
  window.WebSocket = class extends WebSocket {
    constructor(url: string, protocol: string) {
      super(url, protocol);
      closes.push(
        new Promise((resolve) => {
          this.addEventListener("close", (event) => {
            resolve(event.code);
          });
        }),
      );
    }
  } as typeof WebSocket;
  const { client } = await join(server, "closer");
  await client.logOff();
  return Promise.all(closes);
}

/** Whether a name is free again once the client that had it is disposed of. */
export async function afterDisposal(server: Server): Promise<string[]> {
  const { client, player } = await join(server, "brief");
  client.dispose();
  await new Promise((resolve) => setTimeout(resolve, 1000));
  return [client.status, messageOf(() => player.cell), await outcome(server, "brief")];
}

/** "online", or why the login failed. */
export async function outcome(server: Server, name: string): Promise<string> {
  try {
    return (await join(server, name)).client.status;
  } catch (error) {
    return error instanceof LogOnError ? error.message : `not a LogOnError: ${String(error)}`;
  }
}
