import { join, resolve } from "node:path";
import { type Figure, timed, until } from "./figure.ts";
import { writeProject } from "./generated-project.ts";
import { type Workbench, withWorkbench } from "./workbench.ts";

const COMMITS = 16;
const MANIFEST = /^(package(-lock)?\.json|pnpm-lock\.yaml|yarn\.lock|pyproject\.toml|uv\.lock)$/m;

/** With no repository, one is generated. */
export interface History {
  readonly repo?: string;
  readonly install: string;
  readonly check: string;
  /** Each task waits for the one before, as commits that build on each other unseen need. */
  readonly chain?: boolean;
}

interface Change {
  readonly name: string;
  readonly patch: string;
  readonly files: readonly string[];
}

export function measureHistory(program: string, history: History): Promise<Figure[]> {
  return withWorkbench(
    program,
    async (bench) => {
      const source = history.repo ? resolve(history.repo) : await writeProject(bench, COMMITS);
      const changes = await readChanges(bench, source);
      const floor = await replayByHand(bench, history, changes);
      const value = await replayAsTasks(bench, history, changes);
      return [
        {
          name: `${changes.length} commits as tasks, with a real install and tests`,
          unit: "ms",
          value,
          floor,
          at_most: 1.5,
        },
      ];
    },
    {},
  );
}

/** Leaves `start.git` at the commit before them. */
async function readChanges(bench: Workbench, source: string): Promise<Change[]> {
  const git = async (...args: string[]) => (await bench.run("git", "-C", source, ...args)).stdout;
  await git("init", "-q", "--bare", "-b", "main", join(bench.root, "start.git"));
  await git("push", "-q", join(bench.root, "start.git"), `HEAD~${COMMITS}:refs/heads/main`);
  const changes: Change[] = [];
  let from = `HEAD~${COMMITS}`;
  for (let back = COMMITS; back > 0; back--) {
    const [name, range] = [`commit-${changes.length + 1}`, [from, `HEAD~${back - 1}`]];
    const patch = join(bench.root, "signals", `${name}.patch`);
    await git("diff", "--binary", `--output=${patch}`, ...range);
    const files = (await git("diff", "--name-only", "--no-renames", ...range)).trim().split("\n");
    // The `scope` gate fails a change to lockfiles alone, so such a commit goes with the next.
    if (files.every((path) => /(^|\/)[\w-]+(\.lock|-lock\.\w+)$|^$/.test(path))) continue;
    changes.push({ name, patch, files });
    from = `HEAD~${back - 1}`;
  }
  return changes;
}

/** In one checkout: apply each commit, install if a manifest changed, and run the check. */
async function replayByHand(
  bench: Workbench,
  { install, check }: History,
  changes: readonly Change[],
): Promise<number> {
  const inClone = (script: string) =>
    bench.run("sh", "-ec", `cd by-hand; export CI=true; (${script}) > /dev/null`);
  await bench.run("git", "clone", "-q", "start.git", "by-hand");
  return timed(async () => {
    await inClone(install);
    for (const { name, patch, files } of changes) {
      await inClone(
        `git apply --index --allow-empty ${patch}; git commit -q --no-verify --allow-empty -m ${name}`,
      );
      if (MANIFEST.test(files.join("\n"))) await inClone(install);
      await inClone(check);
    }
  });
}

/** A task waits for those before it that change one of its files. Asks are approved at once. */
async function replayAsTasks(
  bench: Workbench,
  { install, check, chain }: History,
  changes: readonly Change[],
): Promise<number> {
  const { owner } = bench;
  const model = { implement: "replayer", review: "approver" };
  await owner.call("add_project", {
    name: "history",
    repo: join(bench.root, "start.git"),
    install,
    check,
    model,
    merge: "auto",
  });
  await until(
    async () => (await owner.call("get_project", { project: "history" })).project.is_verified,
  );

  const value = await timed(async () => {
    for (const [index, { name, files }] of changes.entries()) {
      const needed = changes
        .slice(0, index)
        .filter((earlier) => chain || earlier.files.some((path) => files.includes(path)));
      await owner.call("start_task", {
        project: "history",
        name,
        prompt: name,
        needs: needed.map((each) => each.name),
      });
    }
    await until(async () => {
      for (const { id } of (await owner.call("list_asks", {})).asks)
        await owner.call("answer_ask", { ask: id, answer: "approve" });
      const { events } = await owner.call("list_events", { type: "gate_failed" });
      if (events[0])
        throw new Error(
          `${events[0].text} If it needs an earlier commit that shares no file with it, add --chain.`,
        );
      return (await owner.call("list_tasks", { state: "open", limit: 1 })).tasks.length === 0;
    }, 250);
  });
  const trees = await bench.run(
    "sh",
    "-ec",
    "git -C start.git rev-parse main^{tree}; git -C by-hand rev-parse HEAD^{tree}",
  );
  if (new Set(trees.stdout.trim().split("\n")).size > 1)
    throw new Error("Sluice and the loop ended with different files.");
  return value;
}
