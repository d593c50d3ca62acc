import { defineModule, reconciles, type Tx } from "../../kernel/index.ts";
import { projectNotices } from "../machines/index.ts";
import { listProjects } from "../projects/index.ts";
import { reconcileBaseCheck } from "./checks.ts";
import { listRedBases } from "./store.ts";
import { reconcileWatch, scheduleWatch, watchHolds } from "./watch.ts";

export * from "./checks.ts";
export * from "./forge-ci.ts";
export { checksChanged, noteFoundMerged } from "./observe.ts";
export * from "./signatures.ts";
export * from "./store.ts";
export { judgeOnForge, lookAgain, watchedCommits, watchHolds } from "./watch.ts";

function touchWatches(tx: Tx): void {
  for (const project of listProjects(tx)) tx.touch("watch", project.id);
}

export const remoteModule = defineModule({
  handlers: [],
  extensions: [
    reconciles("remote", scheduleWatch),
    reconciles("watch", reconcileWatch),
    reconciles("base_check", reconcileBaseCheck),
    reconciles("everything", touchWatches),
    projectNotices.add((tx, { id }) => watchHolds(tx, id)),
    projectNotices.add((tx, { id }) =>
      listRedBases(tx, id).map(({ branch, red }) => ({
        kind: "base_red",
        reason: `${branch} is red. ${red?.reason}`,
      })),
    ),
  ],
});
