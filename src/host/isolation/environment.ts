import { delimiter, join } from "node:path";
import type { HostProfile } from "../home/config.ts";
import type { HostPaths } from "../home/paths.ts";
import { PORTS_PER_RANGE } from "./ports.ts";

const KEPT = [
  /^(HOME|USER|TMPDIR|CLAUDE_CONFIG_DIR|CODEX_HOME)$/,
  /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/,
  /^(https?|all|no)_proxy$/i,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CA(INFO|PATH))$/,
];

export type Environment = Record<string, string>;

/** Git settings that apply to one process and its children, and appear in no argument list. */
export function gitSettings(settings: readonly (readonly [string, string])[]): Environment {
  const env: Environment = { GIT_CONFIG_COUNT: String(settings.length) };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return env;
}

/** What any code that an agent may have written runs with: no credentials, and no way to ask. */
export function untrustedEnvironment(paths: HostPaths): Environment {
  return {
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

export function profileEnvironment({ env }: HostProfile): Environment {
  return Array.isArray(env)
    ? pickVariables((name) => env.some((wanted) => isNamed(name, wanted)))
    : env;
}

export function portEnvironment(port: number): Environment {
  return {
    PORT: String(port),
    SLUICE_PORT_FIRST: String(port),
    SLUICE_PORT_LAST: String(port + PORTS_PER_RANGE - 1),
  };
}

function pickVariables(isWanted: (name: string) => boolean): Environment {
  const env: Environment = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && isWanted(name)) env[name] = value;
  }
  return env;
}

/** `AWS_*` names every variable that starts so. */
function isNamed(name: string, wanted: string): boolean {
  return wanted.endsWith("*") ? name.startsWith(wanted.slice(0, -1)) : name === wanted;
}
