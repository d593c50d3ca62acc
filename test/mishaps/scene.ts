import { randomUUID } from "node:crypto";
import type { Task } from "../../src/client/index.ts";
import { createRepository } from "../support/repository.ts";
import { contentOf } from "./content.ts";
import type { Installation } from "./installation.ts";
import { createLedger, REJECTED } from "./ledger.ts";

/** The file that everybody appends to, which is how conflicts come about. */
export const SHARED_FILE = "shared.txt";

export type Scene = Awaited<ReturnType<typeof setScene>>;
export type Sight = Awaited<ReturnType<Scene["look"]>>;

export const isOpen = ({ state }: Task) => !["merged", "done", "dropped", "failed"].includes(state);

/** One story's project: a bare remote, a person's clone, and a check that notes what it passed. */
export async function setScene(sluice: Installation) {
  const { sandbox, call } = sluice;
  const name = `shop-${randomUUID().slice(0, 8)}`;
  const ledger = createLedger();
  const first = Array.from({ length: 4 }, () => `${ledger.newLine({ author: "person" })}\n`);
  const repository = createRepository(sandbox, { name, files: { [SHARED_FILE]: first.join("") } });
  repository.git("config core.logAllRefUpdates true");

  const passedTrees = sandbox.write(`${name}-passed-trees`, "");
  const { project } = await call("add_project", {
    name,
    repo: repository.url,
    check: `! git grep ${REJECTED} && git diff --quiet HEAD && git rev-parse 'HEAD^{tree}' >> '${passedTrees}'`,
    review: false,
    // The check is too quick for Sluice to test ahead of its own accord.
    max_candidates: 4,
    model: "puppet",
    watch_seconds: 0.25,
  });

  return {
    sluice,
    project,
    repository,
    remote: contentOf(sandbox, repository.url),
    ledger,
    passedTrees,
    /** Every task's id, even of those that a restore made Sluice forget. */
    taskIds: [] as string[],
    backup: undefined as { file: string; openTasks: string[] } | undefined,

    /** Names are shared by all projects, so a story's task "a" has a longer one in Sluice. */
    fullName: (task: string) => `${name}-${task}`,
    shortName: (task: Task) => task.name.slice(name.length + 1),

    /** What the owner sees of the project now. */
    async look() {
      const { tasks } = await call("list_tasks", { project: name });
      const { asks } = await call("list_asks", {});
      return { tasks, asks: asks.filter((ask) => tasks.some(({ id }) => id === ask.task)) };
    },
    async findTask(task: string) {
      const { tasks } = await call("list_tasks", { project: name });
      return tasks.find((each) => each.name === `${name}-${task}`);
    },
    /** Any change of settings has every watch renewed at once, and not some seconds later. */
    hastenWatch: () => call("update_settings", {}),
  };
}
