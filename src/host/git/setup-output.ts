import { foldName } from "../../contract/fold-name.ts";
import { shorten } from "../wording/text.ts";
import { type Checkout, exclude } from "./checkout.ts";
import { listUnsavedSubmodules } from "./inner-repositories.ts";
import { mergeTrees } from "./merge.ts";
import { joinNul, splitNul } from "./run.ts";
import { listEntries, listOverlooked, scratchIndex, treeOfFiles } from "./scratch-index.ts";

/** A new folder with more files than this is excluded whole, and not file by file. */
const MOST_FILES_NAMED = 200;

/** What a project's `setup` did to a worktree. None of it is the agent's work. */
export interface SetupOutput {
  /** The tracked files that it changed. Git is told to overlook them. */
  readonly paths: readonly string[];
  /** Those files as they were when last looked at. */
  readonly tree: string | null;
  readonly submodules: readonly string[];
  readonly at: number;
}

async function listDirty({ git }: Checkout): Promise<{ untracked: string[]; modified: string[] }> {
  const [untracked, modified] = await Promise.all([
    git(["ls-files", "-z", "--others", "--exclude-standard"]),
    git(["diff", "-z", "--name-only", "--ignore-submodules"]),
  ]);
  return { untracked: splitNul(untracked), modified: splitNul(modified) };
}

/** Runs the setup, if there is one, and has git overlook what this very run changed. */
export async function overlookSetup(
  checkout: Checkout,
  earlier: SetupOutput | undefined,
  setup?: () => Promise<void>,
): Promise<SetupOutput> {
  const paths = earlier ? [...(await stageLaterEdits(checkout, earlier)).paths] : [];
  if (setup) {
    // A person may have been at work since a run that failed.
    const before = await listDirty(checkout);
    await setup();
    const after = await listDirty(checkout);
    const known = new Set([...before.untracked, ...before.modified]);
    exclude(
      checkout,
      await collapse(
        checkout,
        after.untracked.filter((path) => !known.has(path)),
      ),
    );
    paths.push(...after.modified.filter((path) => !known.has(path)));
  }
  const submodules = (await listUnsavedSubmodules(checkout)).map(({ id }) => id);
  return overlook(checkout, { paths, submodules, tree: null, at: Date.now() });
}

/** Excluding a small folder whole would hide the files that the agent adds to it. */
async function collapse({ git }: Checkout, files: readonly string[]): Promise<readonly string[]> {
  if (files.length <= MOST_FILES_NAMED) return files;
  const entries = splitNul(
    await git(["ls-files", "-z", "--others", "--exclude-standard", "--directory"]),
  );
  return entries.flatMap((entry) => {
    const inside = files.filter((path) =>
      entry.endsWith("/") ? path.startsWith(entry) : path === entry,
    );
    return inside.length > MOST_FILES_NAMED ? entry : inside;
  });
}

export function describeOverlooked({ paths }: SetupOutput): string[] {
  if (paths.length === 0) return [];
  return [
    `The project's setup changed ${shorten(paths.join(", "), 1_000)}. Git overlooks those changes, so they are not committed; your own edits are. If your task is to commit them, run \`git update-index --no-assume-unchanged FILE\` first.`,
  ];
}

async function overlook(checkout: Checkout, output: SetupOutput): Promise<SetupOutput> {
  if (output.paths.length === 0) return output;
  await mark(checkout, output.paths, "--assume-unchanged");
  return { ...output, tree: await treeOfFiles(checkout, output.paths) };
}

async function mark({ git }: Checkout, paths: readonly string[], flag: string): Promise<void> {
  await git(["update-index", flag, "-z", "--stdin"], { input: joinNul(paths) });
}

/** Gives those files the names that the index has for them, after a rename that changed only case. */
export async function followCaseRenames(
  checkout: Checkout,
  output: SetupOutput,
): Promise<SetupOutput> {
  const overlooked = await listOverlooked(checkout);
  const byFold = new Map([...overlooked.keys()].map((path) => [foldName(path), path]));
  const respell = (path: string) =>
    overlooked.has(path) ? path : (byFold.get(foldName(path)) ?? path);
  if (output.tree === null || output.paths.every((path) => respell(path) === path)) return output;

  const entries = [...(await listEntries(checkout, output.tree))];
  const index = scratchIndex(checkout);
  await index(
    ["update-index", "-z", "--index-info"],
    joinNul(entries.map(([path, entry]) => `${entry}\t${respell(path)}`)),
  );
  return { ...output, paths: output.paths.map(respell), tree: await index(["write-tree"]) };
}

/** Stages what was done to those files since, without the setup's own part where git can part them. */
export async function stageLaterEdits(
  checkout: Checkout,
  output: SetupOutput,
): Promise<SetupOutput> {
  if (output.tree === null || output.paths.length === 0) return output;
  // A file whose mark the agent took off is its own from then on.
  const staged = await listOverlooked(checkout);
  const paths = output.paths.filter((path) => staged.has(path));
  const now = await treeOfFiles(checkout, paths);
  if (now === output.tree) return { ...output, paths };

  const index = scratchIndex(checkout);
  await index(
    ["update-index", "-z", "--index-info"],
    joinNul(paths.map((path) => `${staged.get(path)}\t${path}`)),
  );
  const commitOf = (tree: string, ...parent: string[]) =>
    checkout.git(["commit-tree", "-m", "-", ...parent, tree]);
  const base = await commitOf(output.tree);
  const [ours, theirs] = [
    await commitOf(await index(["write-tree"]), "-p", base),
    await commitOf(now, "-p", base),
  ];
  const [merged = "", ...inseparable] = splitNul(await mergeTrees(checkout.git, ours, theirs));

  const separable = paths.filter((path) => !inseparable.includes(path));
  const entries = await listEntries(checkout, merged);
  const removal = `0 ${"0".repeat(merged.length)}`;
  await mark(checkout, paths, "--no-assume-unchanged");
  await checkout.git(["update-index", "-z", "--index-info"], {
    input: joinNul(separable.map((path) => `${entries.get(path) ?? removal}\t${path}`)),
  });
  return overlook(checkout, { ...output, paths: separable.filter((path) => entries.has(path)) });
}

/** Git will not merge over a changed file, so the setup's changes step aside for the work. */
export async function withoutSetupOutput(
  checkout: Checkout,
  given: SetupOutput,
  work: () => Promise<void>,
): Promise<SetupOutput> {
  const { git } = checkout;
  const output = await stageLaterEdits(checkout, given);
  if (output.paths.length === 0) return work().then(() => output);

  const before = await listOverlooked(checkout);
  await mark(checkout, output.paths, "--no-assume-unchanged");
  await git(["checkout-index", "--force", "--index", "-z", "--stdin"], {
    input: joinNul(output.paths),
  });
  await work();
  const after = await git(["ls-files", "-z", "--stage"]);
  const paths = output.paths.filter((path) => after.includes(`${before.get(path)} 0\t${path}\0`));
  if (paths.length > 0) {
    const restore = [
      "restore",
      `--source=${output.tree}`,
      "--pathspec-from-file=-",
      "--pathspec-file-nul",
    ];
    await git(["--literal-pathspecs", ...restore], { input: joinNul(paths) });
  }
  return overlook(checkout, { ...output, paths });
}
