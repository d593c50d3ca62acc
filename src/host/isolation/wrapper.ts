import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Engine, HostConfig } from "../home/config.ts";
import { isInside, realPathOf } from "../disk/files.ts";
import { currentNode } from "../processes/node-program.ts";
import type { HostPaths } from "../home/paths.ts";
import { findProgram, searchPath } from "../processes/find-program.ts";

const BUBBLEWRAP =
  "bwrap --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

/** What a wrapped program must still reach. */
export interface Enclosure {
  /** Where it runs and writes. */
  readonly folder: string;
  /** The mirror whose objects the folder's repository borrows. */
  readonly mirror?: string;
  /** The engine whose login it needs. Setup, checks and hooks get none. */
  readonly engine?: Engine;
  readonly readable?: readonly string[];
  readonly isReadOnly?: boolean;
}

interface WrapperContext {
  readonly config: HostConfig;
  readonly paths: HostPaths;
  readonly sluiceProgram: string;
}

/** The words to put before a command. There are none at the `cooperative` level. */
export function wrapperFor(context: WrapperContext, enclosure: Enclosure): string[] {
  const { wrapper = [] } = context.config;
  if (wrapper === "bubblewrap") return bubblewrap(context, enclosure);
  return wrapper.map((word) =>
    word
      .replaceAll("{folder}", () => enclosure.folder)
      .replaceAll("{mirror}", () => enclosure.mirror ?? enclosure.folder)
      .replaceAll("{bin}", () => context.paths.bin),
  );
}

/** The system is read-only. Homes, temporary files, sockets and other processes are out of sight. */
function bubblewrap(context: WrapperContext, enclosure: Enclosure): string[] {
  const { folder, mirror, engine, readable = [] } = enclosure;
  const home = context.paths.home;
  const hidden = realPaths(["/tmp", "/var/tmp", "/run", tmpdir(), homedir()]).filter(
    (path) => path !== "/",
  );
  // A folder that holds the whole home, or lies outside what is hidden, is not brought back.
  const isHidden = (path: string) =>
    hidden.some((parent) => isInside(parent, path)) && !hidden.some((one) => isInside(path, one));
  const tools = toolFolders(context, engine).filter((path) => realPaths([path]).some(isHidden));
  const borrowed = mirror ? [join(mirror, "objects"), join(mirror, "lfs")] : [];
  const bind = (flag: string, paths: readonly string[]) =>
    paths.flatMap((path) => [flag, path, path]);

  return [
    ...BUBBLEWRAP.split(" "),
    ...hidden.flatMap((path) => ["--tmpfs", path]),
    ...bind("--ro-bind-try", [...new Set(tools)]),
    ...bind("--bind-try", loginPaths(engine)),
    // After the tools, in case one of their folders holds the host's state.
    ...realPaths([home]).flatMap((path) => ["--tmpfs", path]),
    ...bind("--ro-bind-try", [context.paths.bin, ...borrowed, ...readable]),
    ...bind(enclosure.isReadOnly ? "--ro-bind" : "--bind", [folder]),
    "--",
  ];
}

function toolFolders({ config, sluiceProgram }: WrapperContext, engine?: Engine): string[] {
  const agent = engine && findProgram(engine);
  const node = realPathOf(currentNode());
  const programs = realPaths([sluiceProgram, node, ...(agent ? [agent] : [])]);
  return [
    ...realPaths(["/etc/resolv.conf"]),
    ...searchPath(),
    ...programs.map(installationOf),
    // npm and its like live beside the `bin` that holds node.
    resolve(node, "../../lib"),
    ...config.expose.map((path) => resolve(homedir(), path.replace(/^~\/?/, ""))),
  ];
}

/** A program from npm needs the packages beside it. */
function installationOf(program: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? dirname(program);
}

function loginPaths(engine?: Engine): string[] {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME } = process.env;
  if (engine === "codex") return [CODEX_HOME ?? join(homedir(), ".codex")];
  if (engine !== "claude") return [];
  if (CLAUDE_CONFIG_DIR) return [CLAUDE_CONFIG_DIR];
  return [join(homedir(), ".claude"), join(homedir(), ".claude.json")];
}

function realPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.filter(existsSync).map((path) => realpathSync(path)))];
}
