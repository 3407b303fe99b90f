// Keeps the entities as the core says, and tells stubs and listeners.

import { EntityRecord, IS_CONTROLLED, type Owner } from "./entity.js";
import type { Change, Hooks, Path } from "./types.js";

/** Why a login failed. */
export class LogOnError extends Error {
  override readonly name = "LogOnError";

  /** `status` is the server's verdict, if it gave one. */
  constructor(
    message: string,
    readonly status: number | undefined,
  ) {
    super(message);
  }
}

/** What `Client.on` can listen for. `E` is any of the game's entities. */
export interface Listeners<E> {
  loggedOn: () => void;
  logOnFailed: (error: LogOnError) => void;
  /** `isOrderly` is whether one of the ends chose it. Entities stay until the next login. */
  loggedOff: (reason: string, isOrderly: boolean) => void;
  enter: (entity: E) => void;
  leave: (entity: E) => void;
  call: (entity: E, method: string, args: readonly unknown[]) => void;
  change: (entity: E, property: string, change: Change) => void;
  spaceData: (entry: { id: bigint; key: number; data: Uint8Array }, isAdded: boolean) => void;
  download: (id: number, description: string, data: Uint8Array) => void;
  /** A message could not be applied, and the session goes on. */
  skipped: (reason: string) => void;
}

type Heard = Listeners<EntityRecord>;
type Properties = Record<string, unknown>;
type Container = Record<string | number, unknown>;
export type StubMakers = ReadonlyMap<string, (entity: EntityRecord) => object>;

/** An exception in the user's code is reported as any uncaught one is, and stops nothing. */
function guarded(run: () => void): void {
  try {
    run();
  } catch (error) {
    reportError(error);
  }
}

/**
 * The core calls these methods while it is busy, so they only queue. `deliver` then applies each
 * event and runs its callbacks, which may call the core.
 */
export class Events {
  readonly entities = new Map<number, EntityRecord>();
  player: EntityRecord | undefined;
  readonly #owner: Owner;
  readonly #hooks: Readonly<Record<number, Hooks>>;
  readonly #stubs: StubMakers;
  readonly #listeners = new Map<keyof Heard, Set<(...args: never[]) => void>>();
  #queue: (() => void)[] = [];
  #isDelivering = false;

  constructor(owner: Owner, hooks: Readonly<Record<number, Hooks>>, stubs: StubMakers) {
    this.#owner = owner;
    this.#hooks = hooks;
    this.#stubs = stubs;
  }

  on(name: keyof Heard, listener: (...args: never[]) => void): () => void {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** A callback that causes more events has them delivered after those that were waiting. */
  deliver(): void {
    if (this.#isDelivering) {
      return;
    }
    this.#isDelivering = true;
    for (const apply of this.#queue) {
      guarded(apply);
    }
    this.#queue = [];
    this.#isDelivering = false;
  }

  /** Drops every entity, with no callbacks. */
  forget(): void {
    for (const entity of this.entities.values()) {
      entity.isDestroyed = true;
    }
    this.entities.clear();
    this.player = undefined;
    this.#queue.length = 0;
  }

  created(id: number, typeId: number, type: string, props: Properties): void {
    this.#queue.push(() => {
      const entity = new EntityRecord(this.#owner, id, typeId, type, props);
      this.entities.set(id, entity);
      entity.stub = this.#stubs.get(type)?.(entity);
    });
  }

  reloaded(id: number, props: Properties): void {
    this.#about(id, (entity) => {
      for (const [name, value] of Object.entries(props)) {
        entity.props[name] = value;
      }
    });
  }

  called(id: number, index: number, name: string, args: unknown[]): void {
    this.#about(id, (entity) => {
      callStub(entity, this.#hooks[entity.typeId]?.methods[index], args);
      this.#emit("call", entity, name, args);
    });
  }

  replaced(id: number, index: number, name: string, value: unknown, hasParts: boolean): void {
    this.#about(id, (entity) => {
      const change: Change = { kind: "replaced", old: entity.props[name] };
      entity.props[name] = value;
      callStub(entity, this.#hooks[entity.typeId]?.setters[index], [
        hasParts ? change : change.old,
      ]);
      this.#emit("change", entity, name, change);
    });
  }

  patched(
    id: number,
    index: number,
    name: string,
    path: Path,
    value: unknown,
    removed?: number,
  ): void {
    this.#about(id, (entity) => {
      const change = patch(entity.props[name] as Container, path, value, removed);
      callStub(entity, this.#hooks[entity.typeId]?.setters[index], [change]);
      this.#emit("change", entity, name, change);
    });
  }

  lifecycle(id: number, hook: string, place: Float64Array): void {
    this.#about(id, (entity) => {
      entity.lastPlace = place;
      if (hook === "onBecomePlayer" || hook === "onBecomeNonPlayer") {
        entity.isPlayer = hook === "onBecomePlayer";
        this.player = entity.isPlayer ? entity : undefined;
      } else if (hook === "onEnterWorld" || hook === "onLeaveWorld") {
        entity.isInWorld = hook === "onEnterWorld";
      } else if (hook === "onDestroyed") {
        entity.isDestroyed = true;
        this.entities.delete(id);
      }
      callStub(entity, hook, hook === "onChangeControl" ? [place[IS_CONTROLLED] === 1] : []);
      if (hook === "onEnterWorld" || hook === "onLeaveWorld") {
        this.#emit(entity.isInWorld ? "enter" : "leave", entity);
      }
    });
  }

  loggedOn(): void {
    this.#announce("loggedOn");
  }

  logOnFailed(message: string, status?: number): void {
    this.#announce("logOnFailed", new LogOnError(message, status));
  }

  loggedOff(reason: string, isOrderly: boolean): void {
    this.#announce("loggedOff", reason, isOrderly);
  }

  spaceData(id: bigint, key: number, data: Uint8Array, isAdded: boolean): void {
    this.#announce("spaceData", { id, key, data }, isAdded);
  }

  download(id: number, description: string, data: Uint8Array): void {
    this.#announce("download", id, description, data);
  }

  skipped(reason: string): void {
    this.#announce("skipped", reason);
  }

  #about(id: number, apply: (entity: EntityRecord) => void): void {
    this.#queue.push(() => {
      const entity = this.entities.get(id);
      if (entity) {
        apply(entity);
      }
    });
  }

  #announce<Name extends keyof Heard>(name: Name, ...args: Parameters<Heard[Name]>): void {
    this.#queue.push(() => {
      this.#emit(name, ...args);
    });
  }

  #emit<Name extends keyof Heard>(name: Name, ...args: Parameters<Heard[Name]>): void {
    for (const listener of [...(this.#listeners.get(name) ?? [])]) {
      guarded(() => {
        Reflect.apply(listener, undefined, args);
      });
    }
  }
}

function callStub({ stub }: EntityRecord, hook: string | undefined, args: unknown[]): void {
  const method: unknown = stub && hook && Reflect.get(stub, hook);
  if (typeof method === "function") {
    guarded(() => {
      Reflect.apply(method, stub, args);
    });
  }
}

/** Puts `value` at the end of `path`. With `removed`, it is elements that replace so many there. */
function patch(property: Container, path: Path, value: unknown, removed?: number): Change {
  const parents = path.slice(0, -1);
  const container = parents.reduce((outer, step) => outer[step] as Container, property);
  const last = path.at(-1) ?? 0;
  if (removed === undefined) {
    const old = container[last];
    container[last] = value;
    return { kind: "nested", path, old };
  }
  // `splice` would take each new element as an argument, and those are limited.
  const array = container as unknown as unknown[];
  const start = Number(last);
  const tail = array.splice(start + removed);
  const old = array.splice(start);
  for (const element of [...(value as unknown[]), ...tail]) {
    array.push(element);
  }
  return { kind: "slice", path: parents, start, end: array.length - tail.length, old };
}
