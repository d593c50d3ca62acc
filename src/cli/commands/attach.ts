import { shellWord } from "../../contract/words.ts";
import { command } from "../command.ts";
import { call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { isInteractive } from "../terminal/input.ts";
import { show } from "../terminal/output.ts";
import { SESSION } from "./parameters.ts";

export const attach = command({
  name: "attach",
  summary: "Attach to the terminal of a task that was run with --terminal",
  parameters: { session: SESSION },
  async run(input) {
    const { session } = await call("get_session", input);
    if (session.view !== "terminal") {
      throw new UserError(`${session.name} has no terminal. Follow it with "sluice logs -f".`);
    }
    const { terminalOf } = await import("../../host/index.ts");
    const terminal = terminalOf(homePath(), session.id);
    if (terminal === null) {
      const place = session.launch ? `Attach on ${session.machine}.` : "Its agent is not running.";
      throw new UserError(`${session.name} has no terminal on this machine. ${place}`);
    }
    if (!isInteractive()) {
      return show(terminal, ({ program, args }) => [program, ...args].map(shellWord).join(" "));
    }
    const { spawnSync } = await import("node:child_process");
    process.exitCode = spawnSync(terminal.program, terminal.args, { stdio: "inherit" }).status ?? 1;
  },
});
