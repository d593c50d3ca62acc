import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { LIMITS, SECOND_MS } from "../../contract/limits.ts";
import { listFolder, replaceFile } from "../disk/files.ts";
import { runTool } from "../disk/trees.ts";
import { privateFiles } from "../environment/provisions.ts";
import type { JobContext } from "../jobs/context.ts";
import { createRedactor } from "../secrets/redact.ts";
import { SetupError } from "../wording/host-error.ts";
import { shorten } from "../wording/text.ts";
import type { Checkout } from "./checkout.ts";
import { complaintOf, splitNul } from "./run.ts";
import { listEntries, treeOfFiles } from "./scratch-index.ts";

const SHOWN_DIFF_CHARS = 6_000;

/** Asking git takes a sandbox, and the hashing of every young file. A check that wrote nothing needs neither. */
export function watchForWrites(
  { paths }: JobContext,
  { folder, environment }: Checkout,
): () => Promise<boolean> {
  const stamp = join(privateFiles(paths, environment.name).root, "before-check");
  replaceFile(stamp, "", 0o600);
  // The clock of files ticks slowly, and a write in the same tick would not be newer.
  const before = new Date(statSync(stamp).mtimeMs - 1);
  utimesSync(stamp, before, before);
  const isPrecise = statSync(stamp).ctimeMs % SECOND_MS !== 0;
  // The folder itself was moved a moment ago, so its names tell what its time cannot.
  const names = listFolder(folder).join("/");
  const search = [
    folder,
    "-mindepth",
    "1",
    "-name",
    ".git",
    "-prune",
    "-o",
    "-cnewer",
    stamp,
    "-print",
    "-quit",
  ];
  return async () =>
    isPrecise &&
    listFolder(folder).join("/") === names &&
    (await runTool("find", search).catch(() => "unreadable")) === "";
}

/** The content of each tracked file that is not as the commit has it. */
export async function readChanges(checkout: Checkout, sha: string): Promise<Map<string, string>> {
  const { git } = checkout;
  const ran = await git.attempt(
    [
      "diff",
      "-z",
      "--name-only",
      "--no-renames",
      "--diff-filter=a",
      "--ignore-submodules",
      sha,
      "--",
    ],
    { env: { GIT_OPTIONAL_LOCKS: "0" } },
  );
  if (ran.code !== 0)
    throw new SetupError(`Git can no longer read the checkout: ${complaintOf(ran)}`);
  const paths = splitNul(ran.stdout);
  const changes = new Map(paths.map((path) => [path, "deleted"]));
  if (paths.length === 0) return changes;
  return new Map([
    ...changes,
    ...(await listEntries(checkout, await treeOfFiles(checkout, paths))),
  ]);
}

/** A check that mends what it checks has passed on a tree that nobody committed. */
export async function describeChanges(
  checkout: Checkout,
  sha: string,
  { before, after }: Record<"before" | "after", ReadonlyMap<string, string>>,
  log: string,
  masked: readonly string[],
): Promise<{ changed: string[]; log: string } | undefined> {
  const paths = new Set([...before.keys(), ...after.keys()]);
  const changed = [...paths]
    .filter((path) => before.get(path) !== after.get(path))
    .slice(0, LIMITS.findings);
  if (changed.length === 0) return undefined;

  const diff = [
    "--literal-pathspecs",
    "diff",
    "--no-ext-diff",
    "--no-color",
    sha,
    "--",
    ...changed,
  ];
  const { stdout } = await checkout.git.attempt(diff, { maxChars: 4 * SHOWN_DIFF_CHARS });
  const shown = shorten(createRedactor(process.env, masked)(stdout), SHOWN_DIFF_CHARS);
  const both = `${shorten(log, SHOWN_DIFF_CHARS)}\nThe check made these changes:\n${shown}`;
  return { changed, log: both };
}
