// The card that covers the page whenever nobody is playing.

import { element, setText } from "./dom.js";

const WORDS = {
  ready: ["Arena", "Enter the arena"],
  connecting: ["Connecting", ""],
  playing: ["", ""],
  refused: ["Could not log on", "Try again"],
  lost: ["Connection lost", "Reconnect"],
  broken: ["The game did not load", ""],
} as const;

export function showGate(state: keyof typeof WORDS, text = ""): void {
  const [title, button] = WORDS[state];
  element("gate", HTMLElement).dataset.state = state;
  setText("gate-title", title);
  setText("gate-text", text.charAt(0).toUpperCase() + text.slice(1));
  setText("enter", button);
  for (const covered of document.querySelectorAll<HTMLElement>("main, aside")) {
    covered.inert = state !== "playing";
  }
}
