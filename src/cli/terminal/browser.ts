import { spawn } from "node:child_process";
import { isInteractive } from "./input.ts";

/** Opens a browser where a person at a terminal has a screen for one. The link is printed anyway. */
export function openBrowser(url: string): void {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  const isMac = process.platform === "darwin";
  if (!isInteractive() || SSH_CONNECTION || !(isMac || DISPLAY || WAYLAND_DISPLAY)) return;
  spawn(isMac ? "open" : "xdg-open", [url], { stdio: "ignore", detached: true })
    .on("error", () => console.error("No browser could be opened. Follow the link yourself."))
    .unref();
}
