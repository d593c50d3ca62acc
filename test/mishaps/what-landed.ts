import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addAll, without } from "./ledger.ts";
import { PUSHER } from "./person.ts";
import type { Scene } from "./scene.ts";
import { aboutLines, type Violation } from "./violation.ts";

/** A move of the base that no person made. */
interface Landing {
  readonly before: string;
  readonly after: string;
  readonly added: string[];
  /** Every line that the base had held at some time before. */
  readonly earlier: ReadonlySet<string>;
}

/** Reads what Sluice did to the base from the remote's own reflog. */
export function listLandings({ repository, remote }: Scene): Landing[] {
  const file = join(repository.url, "logs/refs/heads/main");
  const reflog = existsSync(file) ? readFileSync(file, "utf8") : "";
  const earlier = new Set<string>();
  const landings: Landing[] = [];
  for (const [, before, after, pusher] of reflog.matchAll(/^(\w+) (\w+) (.*?) </gm)) {
    const held = remote.inCommit(before);
    addAll(earlier, held);
    if (pusher === PUSHER) continue;
    const added = without(remote.inCommit(after), held);
    landings.push({ before, after, added, earlier: new Set(earlier) });
  }
  return landings;
}

/** Every line that Sluice put on the base belongs to a change that was judged, and landed once. */
export function judgeLandings(scene: Scene, landings: Landing[]): Violation[] {
  return landings.flatMap((landing) => {
    const strange = landing.added.filter((line) => !scene.ledger.origins.has(line));
    const where = `in ${landing.after.slice(0, 7)}`;
    return [
      ...judgeCommit(scene, landing),
      ...aboutLines("written by nobody", strange, where),
      ...aboutLines("came back", findReturned(scene, landing), where),
      ...aboutLines("landed twice", findSecondHelpings(scene, landing), where),
      ...aboutLines("unapproved", findUnapproved(scene, landing), where),
      ...aboutLines("undone", findUndone(scene, landing), where),
      ...aboutLines("left behind", findEditsLeftBehind(scene, landing), `not ${where}`),
    ];
  });
}

function judgeCommit({ remote, passedTrees }: Scene, { before, after }: Landing): Violation[] {
  const [tree, ...dropped] = remote.sh(
    `git rev-parse '${after}^{tree}'; git rev-list ${after}..${before}`,
  );
  if (dropped.length > 0)
    return [{ rule: "base rewritten", detail: `${after} drops ${dropped[0]}` }];
  if (readFileSync(passedTrees, "utf8").includes(tree)) return [];
  return [{ rule: "unchecked", detail: `the check never passed on the tree of ${after}` }];
}

/** A restored workspace cannot know of a landing that has since been taken off the base. */
function mayLandAgain({ ledger }: Scene, task: string | undefined): boolean {
  if (task === undefined || !ledger.restored.has(task)) return false;
  return ledger.linesOf(task).some((line) => ledger.withdrawn.has(line));
}

function findReturned(scene: Scene, { added, earlier }: Landing): string[] {
  const { carried, origins } = scene.ledger;
  return without(added, carried).filter(
    (line) => earlier.has(line) && !mayLandAgain(scene, origins.get(line)?.task),
  );
}

/** New lines of a task that had landed already. */
function findSecondHelpings(scene: Scene, { added, earlier }: Landing): string[] {
  const { origins, linesOf } = scene.ledger;
  return without(added, earlier).filter((line) => {
    const task = origins.get(line)?.task;
    return task && linesOf(task).some((each) => earlier.has(each)) && !mayLandAgain(scene, task);
  });
}

function findUnapproved({ ledger, remote }: Scene, { added, earlier }: Landing): string[] {
  // A commit that was never pushed is not in the remote, and cannot have landed either.
  const linesIn = (sha: string | null) =>
    sha && remote.sh(`git rev-list -1 --ignore-missing ${sha}`).length > 0
      ? remote.inCommit(sha)
      : [];
  const approved = ledger.approvals.flatMap(({ task, sha, lines }) =>
    [...linesIn(sha), ...lines].filter((line) => ledger.origins.get(line)?.task === task),
  );
  return without(added, [...earlier, ...approved]).filter((line) => {
    const task = ledger.origins.get(line)?.task;
    return task !== undefined && !ledger.armed.has(task);
  });
}

/**
 * No agent means to take a line off the base. But where it also wrote to the file, or moved it,
 * the loss is part of an edit that the gates saw, so only files that do nothing but shrink count.
 */
function findUndone({ remote }: Scene, { before, after }: Landing): string[] {
  const files = remote.files(after);
  const remaining = [...files.values()].flat();
  return [...remote.files(before)].flatMap(([file, old]) => {
    const now = files.get(file) ?? [];
    const gone = without(old, remaining);
    const onlyShrank = without(now, old).length === 0 && without(old, now).length === gone.length;
    return onlyShrank ? gone : [];
  });
}

/** Keeping an edit under a ref is not enough, if its task merges without it and nobody chose so. */
function findEditsLeftBehind({ ledger }: Scene, { added, earlier }: Landing): string[] {
  const taskOf = (line: string) => ledger.origins.get(line)?.task;
  const landed = without(added, earlier).map(taskOf);
  return without(ledger.expectedEdits, [...added, ...earlier]).filter((line) =>
    landed.includes(taskOf(line)),
  );
}
