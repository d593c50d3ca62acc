import { existsSync } from "node:fs";
import { homedir, tmpdir, userInfo } from "node:os";
import { dirname, resolve } from "node:path";
import { SECOND_MS } from "../../contract/limits.ts";
import { isInside, realPathOf } from "../disk/files.ts";
import type { JobContext } from "../jobs/context.ts";
import { currentNode } from "../processes/node-program.ts";
import { listPackageCaches } from "./package-caches.ts";
import { findToolchains, installationOf } from "./toolchains.ts";

/** Where people keep their files, and programs their sockets. */
const PRIVATE_FOLDERS =
  "/home /root /Users /Volumes /mnt /media /run /tmp /var/tmp /var/folders".split(" ");
const FRESH_FOR_MS = 10 * SECOND_MS;

/** The part of every sandbox that depends only on the machine. */
export interface Surroundings {
  /** The user's home, in whose place a command has its own. */
  readonly home: string;
  /** Real paths, of which none holds another. */
  readonly hidden: readonly string[];
  /** Toolchains, Sluice's own program, and whatever is in `expose`. */
  readonly shown: readonly string[];
  readonly caches: readonly string[];
}

let known: { question: string; at: number; answer: Surroundings } | undefined;

export function surroundingsOf(context: Pick<JobContext, "config" | "sluiceProgram">) {
  const question = JSON.stringify([context.config.expose, process.env.PATH]);
  if (known?.question !== question || performance.now() - known.at > FRESH_FOR_MS)
    known = { question, at: performance.now(), answer: look(context) };
  return known.answer;
}

/** A folder that holds the whole home, or every program's sockets, is never brought back. */
export function isTooWide(path: string): boolean {
  const whole = [homedir(), ...findAccountHome(), tmpdir(), "/tmp", "/run"];
  return whole.some((each) => isInside(realPathOf(path), realPathOf(each)));
}

export function expandHome(path: string): string {
  return resolve(homedir(), path.replace(/^~(\/|$)/, ""));
}

function look({
  config,
  sluiceProgram,
}: Pick<JobContext, "config" | "sluiceProgram">): Surroundings {
  const all = [...PRIVATE_FOLDERS, tmpdir(), homedir(), ...findAccountHome()]
    .filter(existsSync)
    .map(realPathOf)
    .filter((path) => path !== "/");
  const hidden = [...new Set(all)].filter(
    (path) => !all.some((outer) => outer !== path && isInside(outer, path)),
  );
  const isHidden = (path: string) => hidden.some((root) => isInside(root, path));
  const program = realPathOf(sluiceProgram);
  const shown = [
    realPathOf("/etc/resolv.conf"),
    ...findToolchains(isHidden),
    ...installationOf(currentNode()),
    currentNode(),
    program.includes("/node_modules/") ? installationOf(program) : dirname(program),
    sluiceProgram,
    ...config.expose.map(expandHome),
  ].flat();
  return {
    home: all.includes(realPathOf(homedir())) ? realPathOf(homedir()) : "/tmp/home",
    hidden,

    shown: [...new Set(shown)].filter((path) => existsSync(path) && !isTooWide(path)),
    caches: listPackageCaches(),
  };
}

/** `HOME` may name another folder than the account's. In a container there may be no account. */
function findAccountHome(): string[] {
  try {
    return [userInfo().homedir];
  } catch {
    return [];
  }
}
