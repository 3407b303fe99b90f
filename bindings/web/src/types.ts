// The shapes that the package shares with the code of `bw defs generate typescript`.

/** In metres. The frame is left-handed, with y up. */
export interface Vector3 {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** In radians. Yaw 0 faces +z and a quarter turn faces +x. A positive pitch looks down. */
export interface Direction {
  readonly yaw: number;
  readonly pitch: number;
  readonly roll: number;
}

/** Where a session stands. While it is `switching` to another BaseApp, calls are refused. */
export type Status = "offline" | "loggingOn" | "online" | "switching" | "loggingOff";

export type Path = readonly (string | number)[];

/** How a property changed. The entity already holds the new value. */
export type Change =
  | { readonly kind: "replaced"; readonly old: unknown }
  | { readonly kind: "nested"; readonly path: Path; readonly old: unknown }
  | {
      readonly kind: "slice";
      readonly path: Path;
      readonly start: number;
      readonly end: number;
      readonly old: readonly unknown[];
    };

/** The generated types of one entity type. */
export interface EntityType {
  props: object;
  stub: object;
  base: object;
  cell: object;
}

/** A game's entity types, by name. */
export type Game = Record<string, EntityType>;

export interface Hooks {
  readonly methods: Readonly<Record<number, string>>;
  readonly setters: Readonly<Record<number, string>>;
}

/** The generated `definitions`. */
export interface Definitions<G extends Game> {
  readonly hooks: Readonly<Record<number, Hooks>>;
  readonly embedded: string;
  readonly types?: G;
}
