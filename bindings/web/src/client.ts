import init, { Core } from "./core.js";
import type { AnyEntity, Entity, Owner } from "./entity.js";
import { Events, type Listeners, type StubMakers } from "./events.js";
import { type BaseAppUrl, defaultBaseAppUrl, type Host, Sockets } from "./sockets.js";
import { cuckooSolver, type Solver } from "./solver.js";
import type { Definitions, Game, Status } from "./types.js";

/** How a client connects, and what it does with entities. */
export interface Options<G extends Game> {
  /** From the file that `bw defs generate typescript` wrote. */
  readonly definitions: Definitions<G>;
  /** The text of `loginapp.pubkey`, which protects the password. */
  readonly publicKey?: string;
  /** Whether to log on with no key. Off. */
  readonly allowsUnencryptedLogin?: boolean;
  /** Makes the stub of each new entity of a type. A type with no stub is still kept up to date. */
  readonly stubs?: NoInfer<{
    readonly [Name in keyof G]?: (entity: Entity<G, Name>) => G[Name]["stub"];
  }>;
  /** The seconds for which the server may be silent: 60. */
  readonly timeout?: number;
  /** Whether entities move smoothly, or are wherever the server last said. On. */
  readonly smoothing?: boolean;
  /** The ground's height, for entities that are sent without one. It must not use the client. */
  readonly terrain?: (space: number, x: number, z: number) => number | undefined;
  /** Solvers for a game's own types of login challenge. */
  readonly challenges?: Readonly<Record<string, Solver>>;
  /** Where to connect after the login, if a proxy needs another rule than the default. */
  readonly baseAppUrl?: BaseAppUrl;
  /** Where `core_bg.wasm` is, if not beside this module. */
  readonly wasmUrl?: string | URL;
}

/**
 * The most seconds that one frame counts for. A page that has been frozen has not heard the server,
 * which is no reason to give up on it: its messages are waiting.
 */
const MAX_FRAME = 1;

let loading: Promise<WebAssembly.Module> | undefined;

async function load(url: string | URL): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(`cannot load ${response.url}: status ${String(response.status)}`);
  }
  const module = await WebAssembly.compile(await response.arrayBuffer());
  await init({ module_or_path: module });
  return module;
}

/**
 * A client of a BigWorld server.
 *
 * It runs whenever a message arrives or a timer fires, so it needs no frames and goes on in a tab in
 * the background. Call `update` before drawing, for smooth movement.
 *
 * ```ts
 * const client = await Client.create({ definitions, publicKey });
 * client.on("enter", (entity) => console.log(entity.type, entity.position));
 * await client.logOn("ws://localhost:20013", "alice", "wonderland");
 * ```
 */
export class Client<G extends Game> {
  readonly #core: Core;
  readonly #events: Events;
  readonly #sockets: Sockets;
  readonly #host: Host;
  readonly #solvers: ReadonlyMap<string, Solver>;
  #solving = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** The core's clock, which stands still while the page is frozen. */
  #now = 0;
  #lastFrame = performance.now();
  #isDisposed = false;

  /** Loads the core, once for all clients, and makes a client that is offline. */
  static async create<G extends Game>(options: Options<G>): Promise<Client<G>> {
    loading ??= load(options.wasmUrl ?? new URL("./core_bg.wasm", import.meta.url));
    const module = await loading.catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
    return new Client(options, module);
  }

  private constructor(options: Options<G>, module: WebAssembly.Module) {
    const { definitions, challenges = {}, stubs = {} } = options;
    const core = (): Core => this.#core;
    const owner: Owner = {
      get core() {
        return core();
      },
      schedule: () => {
        this.#schedule();
      },
    };
    const makers: StubMakers = new Map(Object.entries(stubs));
    this.#events = new Events(owner, definitions.hooks, makers);
    this.#core = new Core(
      Uint8Array.from(atob(definitions.embedded), (letter) => letter.charCodeAt(0)),
      options.publicKey,
      options.allowsUnencryptedLogin ?? false,
      options.timeout ?? 60,
      Object.keys(challenges),
      this.#events,
    );
    if (options.terrain) {
      this.#core.setTerrain(options.terrain);
    }
    if (options.smoothing === false) {
      this.#core.stopSmoothing();
    }
    this.#solvers = new Map(Object.entries({ cuckoo_cycle: cuckooSolver(module), ...challenges }));
    const sockets = new Sockets(this.#frame.bind(this), options.baseAppUrl ?? defaultBaseAppUrl);
    this.#sockets = sockets;
    this.#host = {
      open: sockets.open.bind(sockets),
      send: sockets.send.bind(sockets),
      close: sockets.close.bind(sockets),
      solve: (job, kind, data) => void this.#solve(job, kind, data),
    };
  }

  get status(): Status {
    return this.#isDisposed ? "offline" : this.#core.status();
  }

  /** The entity that this client plays, whether or not it is in a space. */
  get player(): AnyEntity<G> | undefined {
    return this.#events.player;
  }

  /** The entities in the world, the player included. */
  get entities(): AnyEntity<G>[] {
    const known = [...this.#events.entities.values()];
    return known.filter((entity) => entity.isInWorld);
  }

  /** The server's game time in seconds, estimated between ticks. */
  get serverTime(): number {
    return this.#core.serverTime();
  }

  /** The entity with this id. One that is out of the world gets its changes when it enters. */
  entity(id: number): AnyEntity<G> | undefined {
    return this.#events.entities.get(id);
  }

  /** Listens for an event, and returns a function that stops listening. */
  on<Name extends keyof Listeners<unknown>>(
    name: Name,
    listener: Listeners<AnyEntity<G>>[Name],
  ): () => void {
    return this.#events.on(name, listener);
  }

  /** Logs on at a `ws://` or `wss://` URL. If that fails, it rejects with a `LogOnError`. */
  async logOn(url: string | URL, user: string, password: string): Promise<void> {
    if (!/^wss?:\/\//i.test(String(url))) {
      throw new TypeError(`give a URL such as ws://localhost:20013, not ${String(url)}`);
    }
    this.#core.logOn(new URL(url).href, user, password);
    const failure = await this.#next("loggedOn", "logOnFailed");
    if (failure instanceof Error) {
      throw failure;
    }
  }

  /** Sends what is queued and logs off, or cancels the login. It resolves when that is over. */
  async logOff(): Promise<void> {
    if (this.status !== "offline") {
      this.#core.logOff();
      await this.#next("loggedOff", "logOnFailed");
    }
  }

  /** Tells the server, closes the sockets and frees the core's memory. Use nothing of it after this. */
  dispose(): void {
    if (this.#isDisposed) {
      return;
    }
    this.#core.logOff();
    this.#frame();
    this.#isDisposed = true;
    clearTimeout(this.#timer);
    this.#solving.abort();
    this.#sockets.closeAll();
    this.#events.forget();
    this.#core.free();
  }

  /** Brings every entity's position up to this moment. */
  update(): void {
    this.#frame();
  }

  /** Sends the queued calls and the latest moves now, without waiting for the regular send. */
  flush(): void {
    this.#core.flush();
    this.#frame();
  }

  /** Runs a frame, and resolves to the first argument of the first of these events. */
  #next(...names: (keyof Listeners<unknown>)[]): Promise<unknown> {
    return new Promise((resolve) => {
      const hear = (argument?: unknown): void => {
        for (const stop of stops) {
          stop();
        }
        resolve(argument);
      };
      const stops = names.map((name) => this.#events.on(name, hear));
      this.#frame();
    });
  }

  #frame(tell?: (core: Core) => void): void {
    if (this.#isDisposed) {
      return;
    }
    const time = performance.now();
    const dt = Math.max(0, time - this.#lastFrame) / 1000;
    this.#lastFrame = time;
    this.#now += Math.min(dt, MAX_FRAME);
    this.#core.beginFrame(this.#now, dt);
    tell?.(this.#core);
    this.#sockets.reportBacklogs(this.#core);
    this.#core.endFrame(this.#host);
    if (this.status === "offline") {
      this.#solving.abort();
    }
    this.#events.deliver();
    this.#schedule();
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    const deadline = this.#isDisposed ? undefined : this.#core.deadline();
    if (deadline !== undefined) {
      const seconds = Math.min(deadline - this.#now, MAX_FRAME);
      const due = this.#lastFrame + 1000 * seconds;
      this.#timer = setTimeout(this.update.bind(this), Math.ceil(due - performance.now()));
    }
  }

  async #solve(job: number, kind: string, data: Uint8Array): Promise<void> {
    this.#solving = new AbortController();
    const { signal } = this.#solving;
    let solution: Uint8Array | undefined;
    let failure = "";
    try {
      // The core is busy until its frame ends.
      await Promise.resolve();
      solution = await this.#solvers.get(kind)?.(data, signal);
    } catch (error) {
      failure = String(error);
    }
    this.#frame((core) => {
      core.solved(job, solution, failure);
    });
  }
}
