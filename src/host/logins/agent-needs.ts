import { cpSync, existsSync, mkdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { SAMPLE_PROFILE } from "../../contract/sample.ts";
import { isInside, listFolder, realPathOf, replaceFile } from "../disk/files.ts";
import type { Environment } from "../environment/environment.ts";
import type { Enclosure, Needs } from "../environment/site.ts";
import { expandHome } from "../environment/surroundings.ts";
import { installationOf } from "../environment/toolchains.ts";
import { profileVariables, type Variables } from "../environment/variables.ts";
import { type Entry, readable } from "../environment/view.ts";
import type { HostProfile } from "../home/config.ts";
import type { HostContext } from "../jobs/context.ts";
import { hostOf } from "../network/protocol.ts";
import { findProgram } from "../processes/find-program.ts";
import { digestOf } from "../wording/text.ts";
import { ENGINE_FILES, type EngineFiles } from "./engines.ts";
import type { Login } from "./share.ts";

const INTERPRETER = /^((ba|z|da)?sh|node|bun|tsx|python[\d.]*|ruby|perl)$/;
const BASE_URL = /(?:base_url|api_base)["']?\s*[=:]\s*["']?(https?:\/\/[^\s"']+)/gi;

/** How to start a profile's agent in an environment. */
export interface AgentEnclosure extends Omit<Enclosure, "locate"> {
  /** To be shared with it for as long as it runs. */
  readonly logins: readonly Login[];
}

/**
 * An agent gets its engine's folder anew for each conversation: the user's instructions to read,
 * and copies of the settings and the login. So nothing that it writes there reaches anyone else.
 */
export function encloseAgent(
  context: HostContext,
  environment: Environment,
  profile: HostProfile,
  { folder, ...needs }: Needs & { folder: string },
): AgentEnclosure {
  const given = profileVariables(profile);
  if (!context.sandbox.confiner) {
    return { ...environment.enclose({ ...needs, variables: given }), logins: [] };
  }

  const listed = profile.login.map(expandHome);
  const engines = enginesOf(profile, listed).map((engine) =>
    prepareEngine(engine, profile, given, folder),
  );
  const others = listed.filter(
    (path) => existsSync(path) && !engines.some(({ at }) => at === path),
  );
  const settings = JSON.stringify(given);
  const { HOME: _home, TMPDIR: _temporary, ...variables } = given;
  const enclosure = environment.enclose({
    ...needs,
    variables,
    tools: [...programsOf(profile), ...engines.flatMap(({ tools }) => tools)],
    hosts: [
      ...(needs.hosts ?? []),
      ...baseUrlsIn(settings),
      ...engines.flatMap(({ hosts }) => hosts),
    ],
    entries: [
      ...(needs.entries ?? []),
      ...(profile.name === SAMPLE_PROFILE ? [readable(context.paths.sampleAgent)] : []),
      ...engines.flatMap(({ entries }) => entries),
      ...others.map((path) => copyOnce(path, folder)),
    ],
  });
  const { CLAUDE_CONFIG_DIR: _claude, CODEX_HOME: _codex, ...common } = enclosure.variables;
  return {
    wrapper: enclosure.wrapper,
    view: enclosure.view,
    variables: {
      ...common,

      ...Object.fromEntries(engines.map(({ variable, at }) => [variable, enclosure.locate(at)])),
    },
    logins: engines.map(({ login }) => login),
  };
}

function wordsOf({ command, engine }: HostProfile): string[] {
  const words = (command ?? engine).match(/"[^"]*"|'[^']*'|[^\s;&|]+/g) ?? [];
  return words.map((word) => word.replace(/^(["'])(.*)\1$/s, "$2").replace(/^\$\{?HOME\}?/, "~"));
}

/** An ACP adapter or a command that is named after an engine uses that engine's login. */
function enginesOf(profile: HostProfile, listed: readonly string[]): EngineFiles[] {
  const names = [profile.engine, ...wordsOf(profile).map((word) => basename(word))];
  return Object.entries(ENGINE_FILES).flatMap(([engine, files]) =>
    names.some((name) => name === engine || name.startsWith(`${engine}-`)) ||
    listed.includes(join(homedir(), files.usualFolder))
      ? files
      : [],
  );
}

/** The program that the profile starts, and the script that it is given if it is an interpreter. */
function programsOf(profile: HostProfile): string[] {
  const [program = "", ...rest] = wordsOf(profile).filter(
    (word) => !/^(\w+=|exec$|env$)/.test(word),
  );
  const script = INTERPRETER.test(basename(program)) ? rest.slice(0, 1) : [];
  return [program, ...script]
    .flatMap((word) =>
      isAbsolute(word) || word.startsWith("~/") ? expandHome(word) : (findProgram(word) ?? []),
    )
    .filter((path) => existsSync(path) && statSync(path).isFile())
    .flatMap((path) => [path, ...installationOf(path)]);
}

function prepareEngine(
  engine: EngineFiles,
  profile: HostProfile,
  given: Variables,
  folder: string,
) {
  const { variable, usualFolder } = engine;
  const moved = given[variable] ?? process.env[variable];
  const user = moved ?? join(homedir(), usualFolder);
  const own = join(folder, usualFolder);
  const folders = {
    user,
    own,
    isMoved: moved !== undefined,
    keepsServers: profile.user_mcp_servers,
  };
  mkdirSync(own, { recursive: true, mode: 0o700 });
  utimesSync(folder, new Date(), new Date());

  const copies = engine.copies(folders);
  for (const [name, text] of Object.entries(copies)) {
    rmSync(join(own, name), { force: true, recursive: true });
    if (text !== undefined) replaceFile(join(own, name), text, 0o600);
  }
  const settings = Object.values(copies).join("\n");
  const shown = listFolder(user).filter((name) => engine.shown.test(name));
  // Each skill by itself, so that the engine can put its own beside them.
  const skills = listFolder(join(user, "skills")).filter((name) => !name.startsWith("."));
  const paths = [
    ...shown.filter((name) => name !== "skills"),
    ...skills.map((name) => join("skills", name)),
  ];
  return {
    variable,
    at: user,
    login: engine.login(folders),
    hosts: [...engine.hosts(given, settings), ...baseUrlsIn(settings)],
    tools: engine.shownElsewhere(folders).filter((path) => !isInside(path, user)),
    entries: [
      { kind: "write", at: user, source: own },
      ...paths
        .map((path) => join(user, path))
        .filter(existsSync)
        .map((at): Entry => ({ kind: "read", at, source: realPathOf(at) })),
    ] satisfies Entry[],
  };
}

function baseUrlsIn(settings: string): string[] {
  return [...settings.matchAll(BASE_URL)].flatMap(([, address = ""]) => hostOf(address));
}

/** For an engine whose files Sluice does not know. */
function copyOnce(path: string, folder: string): Entry {
  const source = join(folder, digestOf(path));
  if (!existsSync(source))
    cpSync(realPathOf(path), source, { recursive: true, verbatimSymlinks: true });
  return { kind: "write", at: path, source };
}
