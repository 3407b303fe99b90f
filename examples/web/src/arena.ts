// What the page knows of the game.

import type { AnyEntity, Client, Vector3 } from "bigworld-client";

import type { EntityTypes } from "./generated/entities.js";

export type ArenaClient = Client<EntityTypes>;
export type Thing = AnyEntity<EntityTypes>;

/** How near the server wants a player to be to what it acts on, less a margin. */
export const REACH = 2;

export function nameOf(thing: Thing): string {
  switch (thing.type) {
    case "Avatar":
    case "Monster":
      return thing.props.name || thing.type;
    case "DroppedItem":
      return thing.props.item.label || "Item";
    default:
      return thing.type;
  }
}

export interface Action {
  readonly label: string;
  readonly needsReach: boolean;
  readonly run: () => void;
}

/** What a player can do to this. */
export function actionOn(thing: Thing): Action | undefined {
  switch (thing.type) {
    case "Avatar":
    case "Monster": {
      const strike = (): void => {
        thing.cell.strike(25);
      };
      return thing.isPlayer ? undefined : { label: "Strike", needsReach: true, run: strike };
    }
    case "DroppedItem":
      return { label: "Pick up", needsReach: true, run: thing.cell.pickUp };
    case "Ferry":
      return { label: "Ring the bell", needsReach: false, run: thing.cell.pullRope };
    default:
      return undefined;
  }
}

export function distance(a: Vector3, b: Vector3): number {
  return Math.hypot(a.x - b.x, a.z - b.z);
}
