import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { addAll, without } from "./ledger.ts";
import { isOpen, type Scene } from "./scene.ts";
import type { PersonStep } from "./steps.ts";

/** The name under which the remote's reflog has a person's pushes. All the others are Sluice's. */
export const PUSHER = "A person";

const COMMIT = "git add -A; git commit -q -m 'Change something'";
const AMEND = "git add -A; git commit -q --amend --no-edit --allow-empty";
const HAS_PARENT = "git rev-parse -q --verify HEAD~";

/** What a person does with git alone, behind Sluice's back. */
export async function actAsPerson(scene: Scene, step: PersonStep): Promise<void> {
  switch (step.do) {
    case "person commits":
      return writeAndPush(scene, { branch: "main", file: step.file, record: COMMIT });
    case "person amends":
      return writeAndPush(scene, {
        branch: "main",
        file: step.file,
        record: `${HAS_PARENT}; ${AMEND}`,
      });
    case "person renames":
      return rewriteBase(scene, `git mv ${step.file} moved-${step.file}; ${COMMIT}`);
    case "person amends a file out":
      return rewriteBase(
        scene,
        `git rm -q "$(git diff --name-only --diff-filter=A HEAD~ | head -1)"; ${AMEND}`,
      );
    case "person rewinds":
      return rewriteBase(scene, "git reset -q --hard HEAD~");
    case "person cuts out an older commit":
      return rewriteBase(scene, "git rebase -q --onto HEAD~2 HEAD~");
    case "person pushes to the branch":
    case "person resets the branch":
      return changeBranch(scene, step);
    case "person edits the worktree":
      return editWorktree(scene, step.task, step.file);
  }
}

/**
 * Runs a script on a branch's tip and pushes the result, unless Sluice moved the branch meanwhile.
 * Gives the old and the new tip, or nothing if git refused some part.
 */
function push({ repository }: Scene, branch: string, script: string) {
  const [before, after] = repository
    .sh(`git fetch -q --prune; set +e
      (set -e; git checkout -q --force --detach origin/${branch}; git clean -qf
        before=$(git rev-parse HEAD); { ${script}; } >/dev/null
        GIT_COMMITTER_NAME='${PUSHER}' git push -q --force-with-lease origin HEAD:${branch}
        echo $before $(git rev-parse HEAD))
      [ $? = 0 ] || git rebase --quit; true`)
    .split(" ");
  return after ? { before, after } : undefined;
}

function writeAndPush(
  scene: Scene,
  { branch, file, record, task }: { branch: string; file: string; record: string; task?: string },
): void {
  const line = scene.ledger.newLine({ author: "person", task });
  if (push(scene, branch, `echo '${line}' >> ${file}; ${record}`)) scene.ledger.written.add(line);
}

function rewriteBase(scene: Scene, script: string): void {
  const pushed = push(scene, "main", script);
  if (!pushed) return;
  const { remote, ledger } = scene;
  const withdrawn = without(remote.inCommit(pushed.before), remote.inCommit(pushed.after));
  addAll(ledger.withdrawn, withdrawn);
  addAll(ledger.removed, withdrawn);
  addAll(ledger.removed, without(remote.inHistory(pushed.before), remote.inHistory(pushed.after)));
}

async function changeBranch(scene: Scene, step: PersonStep & { task: string }): Promise<void> {
  const task = await scene.findTask(step.task);
  if (!task || !isOpen(task)) return;
  if ("file" in step) {
    writeAndPush(scene, { branch: task.branch, file: step.file, record: COMMIT, task: step.task });
  } else {
    resetBranch(scene, step.task, task.branch);
  }
  await scene.hastenWatch();
}

/** The agent's lines are still to be kept: it did not take them back. */
function resetBranch(scene: Scene, task: string, branch: string): void {
  const pushed = push(scene, branch, "git reset -q --hard origin/main");
  if (!pushed) return;
  const [before, after] = [pushed.before, pushed.after].map(scene.remote.inHistory);
  const own = scene.ledger.linesOf(task, "person").filter((line) => before.includes(line));
  addAll(scene.ledger.removed, own);
  scene.ledger.releaseEdits(task);
  addAll(scene.ledger.carried, without(after, before));
}

/** Only while the task waits for an answer, which is when a person would try its work out. */
async function editWorktree(scene: Scene, name: string, file: string): Promise<void> {
  const { tasks, asks } = await scene.look();
  const task = tasks.find((each) => scene.shortName(each) === name);
  if (!task || !isOpen(task) || task.is_running || !asks.some((ask) => ask.task === task.id))
    return;
  const folder = scene.sluice.worktree(task);
  if (!existsSync(folder)) return;
  const line = scene.ledger.newLine({ author: "editor", task: name });
  appendFileSync(join(folder, file), `${line}\n`);
  scene.ledger.expectedEdits.add(line);
  scene.ledger.written.add(line);
}
