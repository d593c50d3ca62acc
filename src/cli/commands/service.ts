import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { nodeCommand } from "../../host/index.ts";
import { command, flag, list, oneOf, option, remaining, text } from "../command.ts";
import { UserError } from "../errors.ts";
import { distPath, homePath } from "../paths.ts";
import { runProgram } from "../run-program.ts";
import { INIT_SYSTEMS, NATIVE_INIT_SYSTEM } from "../service/init-system.ts";
import { lines } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { done } from "../views/done.ts";

const INHERITED = ["PATH", "LANG", "CLAUDE_CONFIG_DIR", "CODEX_HOME"];

function environment(wanted: readonly string[]): Record<string, string> {
  const unset = wanted.find((name) => process.env[name] === undefined);
  if (unset) throw new UserError(`${unset} is not set in this shell, so it cannot be passed on.`);
  const entries = [...INHERITED, ...wanted].flatMap((name) => {
    const value = process.env[name];
    return value === undefined ? [] : [[name, value]];
  });
  return { ...Object.fromEntries(entries), SLUICE_HOME: homePath() };
}

const install = command({
  name: "install",
  summary: "Install and start a user service",
  parameters: {
    arguments: remaining('after --, the arguments for "sluice up"'),
    host: flag('run "sluice host" instead of "sluice up"'),
    env: list(text, "name", "a variable of this shell to pass on, such as a forge's token"),
    print: option(oneOf("systemd", "launchd"), "system", "only print the service's file"),
  },
  run({ arguments: extra, host, env = [], print }) {
    const system = INIT_SYSTEMS[print ?? NATIVE_INIT_SYSTEM]();
    const content = system.describe({
      command: [
        ...nodeCommand(),
        distPath("sluice.js"),
        ...(host ? ["host"] : ["up", "--no-sign-in"]),
        ...extra,
      ],
      environment: environment(env),
      logFile: homePath("service.log"),
    });
    if (print) return show({ file: system.file, content }, () => content.trimEnd());

    if (existsSync(system.file)) {
      throw new UserError(`${system.file} exists. Run "sluice service uninstall" first.`);
    }
    mkdirSync(homePath(), { recursive: true, mode: 0o700 });
    mkdirSync(dirname(system.file), { recursive: true });
    writeFileSync(system.file, content, { mode: 0o600 });
    try {
      for (const step of system.start) runProgram(step);
    } catch (error) {
      rmSync(system.file);
      throw error;
    }
    show({ file: system.file }, () =>
      lines(done(`Installed and started ${system.file}.`), system.advice),
    );
  },
});

const uninstall = command({
  name: "uninstall",
  summary: "Stop and remove it. Data stays, and running agents finish",
  parameters: {},
  run() {
    const { file, stop } = INIT_SYSTEMS[NATIVE_INIT_SYSTEM]();
    if (!existsSync(file)) throw new UserError(`No service is installed: there is no ${file}.`);
    try {
      for (const step of stop) runProgram(step);
    } finally {
      rmSync(file);
    }
    show({ file }, () => done(`Removed ${file}.`));
  },
});

export const service = {
  name: "service",
  summary: "Keep Sluice running under systemd or launchd",
  commands: [install, uninstall],
};
