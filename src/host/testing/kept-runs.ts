// The whole list of a run's tests stays on this machine. The workspace gets only counts and differences.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { CheckTerms, Commit } from "../../contract/jobs/index.ts";
import { listFolder, readText, replaceFile } from "../disk/files.ts";
import { treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { digestOf } from "../wording/text.ts";
import type { Confirmed } from "./confirm.ts";

const RUNS_KEPT = 400;
const DOUBTED = ".doubted";

export async function fileOf(
  mirror: Mirror,
  { preparation, command, reports }: CheckTerms,
  { sha }: Commit,
) {
  const { repo, env, network } = mirror.repository;
  const { install, setup, copy } = preparation;
  const key = digestOf([
    repo,
    env,
    network,
    await treeOf(mirror, sha),
    install,
    setup,
    copy,
    command,
    reports,
  ]);
  return join(mirror.context.paths.results, key);
}

export async function keep(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
  result: Confirmed,
): Promise<void> {
  const text = gzipSync(JSON.stringify(result.passed ? { ...result, log: "" } : result)).toString(
    "base64",
  );
  replaceFile(`${await fileOf(mirror, terms, commit)}${result.passed ? "" : DOUBTED}`, text, 0o600);
  const folder = mirror.context.paths.results;
  const all = listFolder(folder).map((name) => join(folder, name));
  if (all.length < 2 * RUNS_KEPT) return;
  const ages = new Map(
    all.map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0]),
  );
  for (const path of all
    .toSorted((a, b) => (ages.get(b) ?? 0) - (ages.get(a) ?? 0))
    .slice(RUNS_KEPT))
    rmSync(path, { force: true });
}

/** The results of an earlier pass on this machine. One that a power cut spoilt counts as none. */
export async function recall(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
): Promise<Confirmed | undefined> {
  return read(await fileOf(mirror, terms, commit));
}

/** A failure that has yet to be confirmed. It is given once. */
export async function takeDoubted(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
): Promise<Confirmed | undefined> {
  const file = `${await fileOf(mirror, terms, commit)}${DOUBTED}`;
  const doubted = read(file);
  rmSync(file, { force: true });
  return doubted && { ...doubted, isDoubted: false };
}

function read(file: string): Confirmed | undefined {
  const text = readText(file);
  try {
    return text === undefined
      ? undefined
      : JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString());
  } catch {
    return undefined;
  }
}
