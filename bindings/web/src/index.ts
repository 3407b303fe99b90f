export { Client, type Options } from "./client.js";
export type { AnyEntity, Entity, Motion } from "./entity.js";
export { type Listeners, LogOnError } from "./events.js";
export type { BaseAppUrl } from "./sockets.js";
export type { Solver } from "./solver.js";
export type { Change, Definitions, Direction, Game, Status, Vector3 } from "./types.js";
