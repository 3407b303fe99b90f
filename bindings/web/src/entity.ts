import type { Core } from "./core.js";
import type { Direction, Game, Vector3 } from "./types.js";

/** A move that this client makes. The position is relative to the vehicle. */
export interface Motion {
  readonly position: Vector3;
  /** An angle that is left out is 0. */
  readonly direction?: Partial<Direction>;
  /** The id of the entity to ride. */
  readonly vehicle?: number;
  /** Whether the server may leave out the height when it tells other clients. */
  readonly onGround?: boolean;
}

/** An entity of the type `Name`. After it is destroyed, it keeps its last properties and place. */
export interface Entity<G extends Game, Name extends keyof G> {
  readonly id: number;
  readonly type: Name;
  readonly props: G[Name]["props"];
  /** The exposed methods of its base. A call that cannot be sent throws. */
  readonly base: G[Name]["base"];
  /** The exposed methods of its cell. A call that cannot be sent throws. */
  readonly cell: G[Name]["cell"];
  readonly isPlayer: boolean;
  readonly isInWorld: boolean;
  readonly isControlled: boolean;
  /** Where to show it, after smoothing. */
  readonly position: Vector3;
  readonly direction: Direction;
  readonly velocity: Vector3;
  readonly space: number;
  readonly vehicle: number | undefined;
  /** Moves an entity that this client controls, and throws for any other. */
  moveTo(motion: Motion): void;
}

/** An entity of any type. Testing its `type` narrows it. */
export type AnyEntity<G extends Game> = { [Name in keyof G]: Entity<G, Name> }[keyof G];

/** What entities need of their client. */
export interface Owner {
  readonly core: Core;
  /** Sees to it that what has been queued is sent. */
  schedule(): void;
}

type Mailbox = Record<string, (...args: unknown[]) => void>;

/** The places of the parts in the core's list of numbers. */
const POSITION = 0;
const DIRECTION = 3;
const VELOCITY = 6;
const SPACE = 9;
const VEHICLE = 10;
export const IS_CONTROLLED = 11;

/** What is behind every `Entity`. */
export class EntityRecord implements Entity<Game, string> {
  isPlayer = false;
  isInWorld = false;
  isDestroyed = false;
  /** Its place at its last event, for when the core has forgotten it. */
  lastPlace: Float64Array = new Float64Array();
  stub: object | undefined;
  readonly #owner: Owner;
  #base: Mailbox | undefined;
  #cell: Mailbox | undefined;

  constructor(
    owner: Owner,
    readonly id: number,
    readonly typeId: number,
    readonly type: string,
    public props: Record<string, unknown>,
  ) {
    this.#owner = owner;
  }

  get base(): Mailbox {
    return (this.#base ??= this.#mailbox(false));
  }

  get cell(): Mailbox {
    return (this.#cell ??= this.#mailbox(true));
  }

  get position(): Vector3 {
    return this.#vector(POSITION);
  }

  get direction(): Direction {
    const { x, y, z } = this.#vector(DIRECTION);
    return { yaw: x, pitch: y, roll: z };
  }

  get velocity(): Vector3 {
    return this.#vector(VELOCITY);
  }

  get space(): number {
    return this.#place()[SPACE] ?? 0;
  }

  get vehicle(): number | undefined {
    const vehicle = this.#place()[VEHICLE];
    return vehicle === 0 ? undefined : vehicle;
  }

  get isControlled(): boolean {
    return this.#place()[IS_CONTROLLED] === 1;
  }

  moveTo({ position, direction = {}, vehicle = 0, onGround = false }: Motion): void {
    const { yaw = 0, pitch = 0, roll = 0 } = direction;
    const pose = Float32Array.of(position.x, position.y, position.z, yaw, pitch, roll);
    this.#core().moveTo(this.id, pose, vehicle, onGround);
    this.#owner.schedule();
  }

  /** Its id may belong to another entity by now. */
  #core(): Core {
    if (this.isDestroyed) {
      throw new Error("the entity is gone");
    }
    return this.#owner.core;
  }

  #place(): Float64Array {
    return (this.isDestroyed ? undefined : this.#owner.core.place(this.id)) ?? this.lastPlace;
  }

  #vector(start: number): Vector3 {
    const [x = 0, y = 0, z = 0] = this.#place().subarray(start);
    return { x, y, z };
  }

  #mailbox(isCell: boolean): Mailbox {
    const method =
      (name: string) =>
      (...args: unknown[]): void => {
        this.#core().call(this.id, isCell, name, args);
        this.#owner.schedule();
      };
    const names = this.#core().exposed(this.typeId, isCell);
    return Object.fromEntries(names.map((name) => [name, method(name)]));
  }
}
