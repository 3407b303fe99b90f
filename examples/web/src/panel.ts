// The selected entity's properties, the events and the chat.

import { actionOn, nameOf, type Thing } from "./arena.js";
import { element, setText, tag } from "./dom.js";

const MAX_LINES = 200;

const panel = element("panel", HTMLElement);
let unread = 0;

for (const button of panel.querySelectorAll<HTMLElement>("nav button")) {
  button.onclick = () => {
    showTab(button.dataset.tab ?? "");
  };
}

export function showTab(tab: string): void {
  panel.dataset.tab = tab;
  if (tab === "chat") {
    unread = 0;
    setText("unread", "");
  }
  for (const list of panel.querySelectorAll("ol")) {
    list.scrollTop = list.scrollHeight;
  }
}

export function format(value: unknown): string {
  if (typeof value === "number") {
    return String(Math.round(value * 100) / 100);
  }
  if (Array.isArray(value)) {
    return `[${value.map(format).join(", ")}]`;
  }
  if (typeof value === "object" && value !== null) {
    const fields = Object.entries(value).map(([name, field]) => `${name}: ${format(field)}`);
    return `{${fields.join(", ")}}`;
  }
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

export function showSelected(thing: Thing | undefined): void {
  const action = thing && actionOn(thing);
  setText("selected-name", thing ? nameOf(thing) : "Nothing is selected");
  setText("act", action?.label ?? "");
  element("act", HTMLElement).hidden = !action;
  element("hint", HTMLElement).hidden = thing !== undefined;

  const rows = thing ? Object.entries({ position: thing.position, ...thing.props }) : [];
  const cells = rows.flatMap(([name, value]) => [tag("dt", name), tag("dd", format(value))]);
  const list = element("properties", HTMLElement);
  if (list.textContent !== cells.map((cell) => cell.textContent).join("")) {
    list.replaceChildren(...cells);
  }
}

export function addEvent(thing: Thing, text: string): void {
  addLine("event-log", tag("li", tag("bdi", nameOf(thing)), ` ${text}`));
}

export function addChat(speaker: string, text: string): void {
  addLine("chat-log", tag("li", tag("b", tag("bdi", speaker)), " ", tag("bdi", text)));
  if (panel.dataset.tab !== "chat") {
    unread += 1;
    setText("unread", String(unread));
  }
}

function addLine(id: string, line: HTMLElement): void {
  const list = element(id, HTMLElement);
  const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 8;
  list.append(line);
  if (list.childElementCount > MAX_LINES) {
    list.firstElementChild?.remove();
  }
  if (isAtEnd) {
    list.scrollTop = list.scrollHeight;
  }
}
