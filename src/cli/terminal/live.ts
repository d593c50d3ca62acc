import { screenWidth } from "./layout.ts";
import { print } from "./output.ts";
import { dim, isTerminal } from "./style.ts";
import { truncate } from "./width.ts";

export interface LiveView {
  /** Adds lines that stay, above the part that changes. */
  log(text: string): void;
  /** Replaces the part that changes. A pipe gets it again only when it differs. */
  update(text: string): void;
}

export function liveView(): LiveView {
  let current = "";
  let height = 0;

  function redraw(above: string): void {
    const room = Math.max(2, (process.stdout.rows || 24) - 1);
    const all = current ? current.split("\n") : [];
    const rows = all.length > room ? [...all.slice(0, room - 1), dim("…")] : all;
    const erase = height > 0 ? `\u001b[${height}F\u001b[J` : "";
    const below = rows.map((row) => `${truncate(row, screenWidth())}\n`).join("");
    process.stdout.write(erase + above + below);
    height = rows.length;
  }

  return {
    log: (text) => (isTerminal ? redraw(`${text}\n`) : print(text)),
    update(text) {
      if (text === current) return;
      current = text;
      if (isTerminal) redraw("");
      else if (text) print(text);
    },
  };
}
