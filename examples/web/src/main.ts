// The arena in a browser.

import { Client } from "bigworld-client";

import { actionOn, type ArenaClient, nameOf, type Thing } from "./arena.js";
import { element, setText } from "./dom.js";
import { Field } from "./field.js";
import { showGate } from "./gate.js";
import { definitions } from "./generated/entities.js";
import { addChat, addEvent, format, showSelected, showTab } from "./panel.js";
import { Walker } from "./walker.js";

const WELCOME = "Choose a name. Open this page twice to meet yourself.";

const canvas = element("field", HTMLCanvasElement);
const name = element("name", HTMLInputElement);
const field = new Field(canvas);
const walker = new Walker();
let selected: Thing | undefined;

async function createClient(publicKey: string): Promise<ArenaClient> {
  return Client.create({
    definitions,
    publicKey,
    timeout: 10,
    stubs: {
      Account: (account) => ({
        onBecomePlayer() {
          account.base.enterWorld(name.value);
        },
      }),
      Avatar: (avatar) => ({
        onEnterWorld() {
          if (avatar.isPlayer) {
            showGate("playing");
          }
        },
        onChat: addChat,
        onCorrected() {
          walker.goTo(undefined);
        },
      }),
    },
  });
}

function followSession(client: ArenaClient, url: string): void {
  element("join", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    showGate("connecting", `logging on to ${url}`);
    walker.goTo(undefined);
    client.logOn(url, name.value, "").catch((error: unknown) => {
      showGate("refused", error instanceof Error ? error.message : String(error));
    });
  };
  const leave = async (): Promise<void> => {
    await client.logOff();
    // A cancelled login also rejects, and this must have the last word.
    setTimeout(showGate, 0, "ready", WELCOME);
  };
  element("leave", HTMLElement).onclick = leave;
  element("cancel", HTMLElement).onclick = leave;
  client.on("loggedOff", (reason) => {
    showGate("lost", reason);
  });
  showGate("ready", WELCOME);
}

function logEvents(client: ArenaClient): void {
  client.on("enter", (thing) => {
    addEvent(thing, "entered");
  });
  client.on("leave", (thing) => {
    addEvent(thing, "left");
  });
  client.on("call", (thing, method, args) => {
    addEvent(thing, `${method}(${args.map(format).join(", ")})`);
  });
  client.on("change", (thing, property) => {
    addEvent(thing, `${property} = ${format(Reflect.get(thing.props, property))}`);
  });
}

function takeInput(client: ArenaClient): void {
  canvas.onpointerdown = (event) => {
    const point = field.pointAt(event);
    const thing = field.thingAt(point, client.entities);
    if (thing) {
      selected = thing;
      showTab("selected");
    } else {
      walker.goTo(point);
    }
  };
  element("act", HTMLElement).onclick = () => {
    const action = selected && actionOn(selected);
    if (selected && action) {
      walker.actOn(selected, action);
    }
  };
  element("chat-form", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    const input = element("chat-text", HTMLInputElement);
    if (client.player?.type === "Avatar") {
      client.player.cell.say(input.value);
      input.value = "";
    }
  };
}

function animate(client: ArenaClient, last: number): void {
  requestAnimationFrame((now) => {
    animate(client, now);
    client.update();
    const { player } = client;
    if (client.status === "online" && player?.type === "Avatar" && player.isControlled) {
      walker.step(player, Math.min(0.1, Math.max(0, now - last) / 1000));
      const { health, maxHealth } = player.props;
      setText("who", `${nameOf(player)} · ${String(health)} / ${String(maxHealth)}`);
    }
    selected = selected?.isInWorld ? selected : undefined;
    field.draw(client.entities, selected, walker.goal);
    showSelected(selected);
  });
}

try {
  const server = (await (await fetch("server.json")).json()) as { port: number; publicKey: string };
  const client = await createClient(server.publicKey);
  followSession(client, `ws://${location.hostname}:${String(server.port)}`);
  logEvents(client);
  takeInput(client);
  animate(client, performance.now());
} catch (error) {
  showGate("broken", String(error));
}
