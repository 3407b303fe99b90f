import type { Vector3 } from "bigworld-client";

import { type Action, distance, REACH, type Thing } from "./arena.js";

const METRES_PER_SECOND = 7;

/** Takes the player to a point, or to something that it is to act on. */
export class Walker {
  /** Where the player is going. */
  goal: Vector3 | undefined;
  #errand: { target: Thing; action: Action } | undefined;

  goTo(point: Vector3 | undefined): void {
    this.goal = point;
    this.#errand = undefined;
  }

  actOn(target: Thing, action: Action): void {
    this.#errand = { target, action };
  }

  step(player: Thing, seconds: number): void {
    const from = player.position;
    if (this.#errand) {
      const { target, action } = this.#errand;
      this.goal = target.position;
      if (!target.isInWorld) {
        this.goTo(undefined);
      } else if (!action.needsReach || distance(from, this.goal) <= REACH) {
        this.goTo(undefined);
        action.run();
      }
    }
    if (!this.goal) {
      return;
    }
    const left = distance(from, this.goal);
    const step = Math.min(left, METRES_PER_SECOND * seconds);
    const yaw = Math.atan2(this.goal.x - from.x, this.goal.z - from.z);
    const position = { x: from.x + step * Math.sin(yaw), y: 0, z: from.z + step * Math.cos(yaw) };
    player.moveTo({ position, direction: { yaw } });
    if (step === left) {
      this.goal = undefined;
    }
  }
}
