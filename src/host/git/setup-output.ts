import { type Checkout, exclude } from "./checkout.ts";
import { listUnsavedSubmodules } from "./inner-repositories.ts";
import { joinNul, splitNul } from "./run.ts";
import { listDiffering, treeOfFiles } from "./scratch-index.ts";

/** What a project's `setup` did to a worktree. None of it is the agent's work. */
export interface SetupOutput {
  /** The tracked files that it changed. Git is told to overlook them. */
  readonly paths: readonly string[];
  /** Those files as they were when last looked at. */
  readonly tree: string | null;
  readonly submodules: readonly string[];
  readonly at: number;
}

/** Call this right after the setup, before anyone else has had the worktree. */
export async function overlookSetupOutput(checkout: Checkout): Promise<SetupOutput> {
  const { git } = checkout;
  const [untracked, modified, unmerged] = await Promise.all([
    git([
      "ls-files",
      "-z",
      "--others",
      "--exclude-standard",
      "--directory",
      "--no-empty-directory",
    ]),
    git(["diff", "-z", "--name-only", "--ignore-submodules"]),
    git(["diff", "-z", "--name-only", "--diff-filter=U"]),
  ]);
  exclude(checkout, splitNul(untracked));
  const paths = splitNul(modified).filter((path) => !splitNul(unmerged).includes(path));
  const submodules = await listUnsavedSubmodules(checkout);
  return overlook(checkout, { paths, submodules, tree: null, at: Date.now() });
}

async function overlook(checkout: Checkout, output: SetupOutput): Promise<SetupOutput> {
  if (output.paths.length === 0) return output;
  await mark(checkout, output.paths, "--assume-unchanged");
  return { ...output, tree: await treeOfFiles(checkout, output.paths) };
}

/** A path that the agent has taken out of the index cannot be marked, and need not be. */
async function mark(checkout: Checkout, paths: readonly string[], flag: string): Promise<void> {
  const entries = await readEntries(checkout);
  const input = joinNul(paths.filter((path) => entries.has(path)));
  await checkout.git(["update-index", flag, "-z", "--stdin"], { input });
}

/** The mode and blob of each path in the index that is not in conflict. */
async function readEntries({ git }: Checkout): Promise<Map<string, string>> {
  const entries = (await git(["ls-files", "-z", "--stage"])).matchAll(/(\d+ \w+) 0\t([^\0]*)\0/g);
  return new Map([...entries].map(([, entry = "", path = ""]) => [path, entry]));
}

/** Stages what was done to those files since, without the setup's own part where git can part them. */
export async function stageLaterEdits(
  checkout: Checkout,
  output: SetupOutput,
): Promise<SetupOutput> {
  const { git } = checkout;
  const { tree: before, paths } = output;
  if (before === null || paths.length === 0) return output;
  const now = await treeOfFiles(checkout, paths);
  if (now === before) return overlook(checkout, output);

  const inseparable: string[] = [];
  for (const path of await listDiffering(checkout, before, now).catch(() => paths)) {
    const patch = await git.attempt([
      "--literal-pathspecs",
      "diff-tree",
      "-p",
      "--binary",
      before,
      now,
      "--",
      path,
    ]);
    const applied = await git.attempt(["apply", "--cached", "--whitespace=nowarn", "-C0"], {
      input: patch.stdout,
    });
    if (applied.code !== 0) inseparable.push(path);
  }
  await mark(checkout, inseparable, "--no-assume-unchanged");
  return overlook(checkout, {
    ...output,
    paths: paths.filter((path) => !inseparable.includes(path)),
  });
}

/** Git will not merge over a changed file, so the setup's changes step aside for the work. */
export async function withoutSetupOutput(
  checkout: Checkout,
  given: SetupOutput,
  work: () => Promise<void>,
): Promise<SetupOutput> {
  const { git } = checkout;
  const output = await stageLaterEdits(checkout, given);
  const before = output.paths.length > 0 ? await readEntries(checkout) : new Map<string, string>();
  const tracked = output.paths.filter((path) => before.has(path));
  if (tracked.length === 0) return work().then(() => output);

  await mark(checkout, tracked, "--no-assume-unchanged");
  await git(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: joinNul(tracked) });
  await work();
  const after = await readEntries(checkout);
  const paths = tracked.filter((path) => before.get(path) === after.get(path));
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
