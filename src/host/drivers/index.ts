import type { Driver } from "./driver.ts";

/** A supervisor loads only the driver that it needs. */
export async function loadDriver(name: string): Promise<Driver> {
  switch (name) {
    case "command":
      return (await import("./command.ts")).driveCommand;
    case "claude":
      return (await import("./claude.ts")).driveClaude;
    case "codex":
      return (await import("./codex.ts")).driveCodex;
    case "acp":
      return (await import("./acp.ts")).driveAcp;
    case "terminal":
      return (await import("./terminal.ts")).driveTerminal;
    default:
      throw new Error(`There is no driver named "${name}".`);
  }
}
