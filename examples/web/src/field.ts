// The view from above. North, which is +z, is up.

import type { Vector3 } from "bigworld-client";

import { distance, nameOf, type Thing } from "./arena.js";

/** How many metres the shorter side of the view spans. */
const SPAN = 44;
/** How far from an entity a tap may land, in pixels. */
const FINGER = 26;
const GRID = 5;
const RIVER = 28;
const ACCENT = "#f2c14e";
const COLOURS: Partial<Record<Thing["type"], string>> = {
  Avatar: "#7cc4ff",
  Monster: "#e0705f",
  Ferry: "#c9a36b",
  DroppedItem: "#c79bff",
};

export class Field {
  readonly #canvas: HTMLCanvasElement;
  readonly #pen: CanvasRenderingContext2D;
  #centre: Vector3 = { x: 0, y: 0, z: 0 };

  constructor(canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d");
    if (!pen) {
      throw new Error("this browser cannot draw");
    }
    this.#canvas = canvas;
    this.#pen = pen;
  }

  /** The point on the ground under a pointer. */
  pointAt({ offsetX, offsetY }: PointerEvent): Vector3 {
    const { clientWidth, clientHeight } = this.#canvas;
    const x = this.#centre.x + (offsetX - clientWidth / 2) / this.#scale;
    return { x, y: 0, z: this.#centre.z - (offsetY - clientHeight / 2) / this.#scale };
  }

  /** The nearest thing that a finger at this point would cover. */
  thingAt(point: Vector3, things: Thing[]): Thing | undefined {
    const away = (thing: Thing): number => distance(thing.position, point);
    const near = things.filter((thing) => away(thing) * this.#scale <= FINGER);
    return near.sort((a, b) => away(a) - away(b))[0];
  }

  draw(things: Thing[], selected: Thing | undefined, goal: Vector3 | undefined): void {
    const width = Math.round(this.#canvas.clientWidth * devicePixelRatio);
    const height = Math.round(this.#canvas.clientHeight * devicePixelRatio);
    if (this.#canvas.width !== width || this.#canvas.height !== height) {
      Object.assign(this.#canvas, { width, height });
    }
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#centre = things.find((thing) => thing.isPlayer)?.position ?? this.#centre;
    this.#drawGround();
    if (goal) {
      this.#ring(goal, 6, ACCENT, 2);
    }
    if (selected) {
      this.#ring(selected.position, 17, "#ffffff", 2);
    }
    for (const thing of things) {
      this.#drawThing(thing);
    }
  }

  /** Pixels for each metre. */
  get #scale(): number {
    return Math.max(1, Math.min(this.#canvas.clientWidth, this.#canvas.clientHeight)) / SPAN;
  }

  #onScreen({ x, z }: Vector3): [number, number] {
    return [
      this.#canvas.clientWidth / 2 + (x - this.#centre.x) * this.#scale,
      this.#canvas.clientHeight / 2 - (z - this.#centre.z) * this.#scale,
    ];
  }

  #ring(centre: Vector3, radius: number, colour: string, width: number): void {
    const pen = this.#pen;
    pen.beginPath();
    pen.arc(...this.#onScreen(centre), radius, 0, 2 * Math.PI);
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.stroke();
  }

  #drawGround(): void {
    const pen = this.#pen;
    const { clientWidth, clientHeight } = this.#canvas;
    const origin = { x: 0, y: 0, z: 0 };
    pen.fillStyle = "#25382b";
    pen.fillRect(0, 0, clientWidth, clientHeight);
    this.#ring(origin, RIVER * this.#scale, "#274a5c", 5 * this.#scale);
    const step = GRID * this.#scale;
    const [left, top] = this.#onScreen(origin);
    pen.fillStyle = "#ffffff0d";
    for (let x = left % step; x < clientWidth; x += step) {
      pen.fillRect(x, 0, 1, clientHeight);
    }
    for (let y = top % step; y < clientHeight; y += step) {
      pen.fillRect(0, y, clientWidth, 1);
    }
  }

  #drawThing(thing: Thing): void {
    const pen = this.#pen;
    const [x, y] = this.#onScreen(thing.position);
    const isCreature = thing.type === "Avatar" || thing.type === "Monster";
    pen.save();
    pen.translate(x, y);
    pen.rotate(thing.direction.yaw);
    pen.fillStyle = thing.isPlayer ? ACCENT : (COLOURS[thing.type] ?? "#d8dfd9");
    pen.beginPath();
    if (isCreature) {
      // A drop, whose point is the way that it faces.
      pen.arc(0, 0, 9, -0.25 * Math.PI, 1.25 * Math.PI);
      pen.lineTo(0, -14);
    } else if (thing.type === "Ferry") {
      pen.roundRect(-9, -18, 18, 36, [9, 9, 3, 3]);
    } else {
      pen.roundRect(-6, -6, 12, 12, 3);
    }
    pen.fill();
    pen.restore();

    pen.font = "13px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.fillStyle = "#e8eee9";
    pen.fillText(nameOf(thing), x, y + 31, 140);
    if (isCreature) {
      const share = Math.min(1, Math.max(0, thing.props.health / thing.props.maxHealth));
      pen.fillStyle = "#00000080";
      pen.fillRect(x - 15, y - 24, 30, 4);
      pen.fillStyle = "#8fdc7c";
      pen.fillRect(x - 15, y - 24, 30 * share, 4);
    }
  }
}
