import { delimiter, join } from "node:path";
import { Repository } from "../../contract/jobs/index.ts";
import type { HostProfile } from "../home/config.ts";
import type { HostPaths } from "../home/paths.ts";
import { SECRET_NAME } from "../secrets/redact.ts";
import { PORTS_PER_RANGE } from "./ports.ts";
import { toolchainVariables } from "./toolchains.ts";

const KEPT = [
  /^(HOME|USER|TMPDIR|CLAUDE_CONFIG_DIR|CODEX_HOME|CARGO_HOME|GOPATH|GRADLE_USER_HOME)$/,
  /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/,
  /^(https?|all|no)_proxy$/i,
];

export type Variables = Record<string, string>;

/** Git settings that apply to one process and its children, and appear in no argument list. */
export function gitSettings(settings: readonly (readonly [string, string])[]): Variables {
  const env: Variables = { GIT_CONFIG_COUNT: String(settings.length) };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return env;
}

/** What any code that an agent may have written runs with: no credentials, and no way to ask. */
export function untrustedVariables(paths: HostPaths): Variables {
  return {
    ...toolchainVariables(),
    ...pickVariables((name) => KEPT.some((pattern) => pattern.test(name))),
    PATH: [paths.bin, process.env.PATH ?? "/usr/bin:/bin"].join(delimiter),
    GH_CONFIG_DIR: join(paths.bin, "no-gh-login"),
    GIT_TERMINAL_PROMPT: "0",
    GIT_EDITOR: "true",
    ...gitSettings([
      ["credential.helper", ""],
      // The host signs what it publishes, so an agent needs no key.
      ["commit.gpgSign", "false"],
      ["tag.gpgSign", "false"],
      ["gc.auto", "0"],
      ["maintenance.auto", "false"],
    ]),
  };
}

export function profileVariables({ env }: HostProfile): Variables {
  return Array.isArray(env) ? pickNamed(env) : env;
}

/** The host's variables that a project asks for. Sluice's own could be the owner's token. */
export function namedVariables(names: readonly string[]): Variables {
  return Object.fromEntries(
    Object.entries(pickNamed(names)).filter(([name]) => !name.startsWith("SLUICE_")),
  );
}

/** What all of a project's commands get. A variable that is for `install` is for nothing else. */
export function projectVariables(repository: Repository | undefined): Variables {
  const { env = [], install_env = [] } = repository ?? {};
  const kept = pickNamed(install_env);
  return Object.fromEntries(
    Object.entries(namedVariables(env)).filter(([name]) => !(name in kept)),
  );
}

function pickNamed(names: readonly string[]): Variables {
  return pickVariables((name) => names.some((wanted) => isNamed(name, wanted)));
}

export function portVariables(port: number): Variables {
  return {
    PORT: String(port),
    SLUICE_PORT_FIRST: String(port),
    SLUICE_PORT_LAST: String(port + PORTS_PER_RANGE - 1),
  };
}

function pickVariables(isWanted: (name: string) => boolean): Variables {
  const env: Variables = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && isWanted(name)) env[name] = value;
  }
  return env;
}

/** `AWS_*` names every variable that starts so. */
function isNamed(name: string, wanted: string): boolean {
  return wanted.endsWith("*") ? name.startsWith(wanted.slice(0, -1)) : name === wanted;
}

/** A registry's address, a user's name or `production` may be passed too, and blanking those would spoil packages. */
export function listInstallSecrets({ install_env = [] }: Repository): string[] {
  return Object.entries(namedVariables(install_env)).flatMap(([name, value]) => {
    const isNamedSo = SECRET_NAME.test(name) || /auth|pass|_pat$/i.test(name);
    const isPlain = (line: string) =>
      /^(\w+:\/\/[^@]*|\/[^+=]*|-----.*)$/.test(line) ||
      (!isNamedSo && (/^[a-z]+$/i.test(line) || /user|login|email/i.test(name)));
    return value
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => line.length >= 8 && !isPlain(line));
  });
}
