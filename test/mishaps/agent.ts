import { PRINT_FILES } from "./content.ts";
import { addAll, REJECTED, without } from "./ledger.ts";
import { unlessRefused } from "./owner.ts";
import { poll } from "./poll.ts";
import { isOpen, type Scene } from "./scene.ts";
import type { AgentStep } from "./steps.ts";
import type { Turn } from "./turns.ts";

const TURN_TIMEOUT_MS = 6_000;
const MAX_CONFLICTS_IN_A_ROW = 8;

const LIST_CONFLICTS =
  "{ git diff --name-only --diff-filter=U; git grep -l '^<<<<<<< ' || true; } | sort -u";
const IS_REBASING = "[ -d .git/rebase-merge ] || [ -d .git/rebase-apply ]";

/** Does a step in the task's open turn. If it has none, the owner sends a message to start one. */
export async function actAsAgent(scene: Scene, step: AgentStep): Promise<void> {
  const turn = await obtainTurn(scene, step);
  if (!turn) return;
  scene.ledger.releaseEdits(step.task);
  await perform(createAgent(scene, step.task, turn), step);
}

async function obtainTurn(scene: Scene, step: AgentStep) {
  const { sluice } = scene;
  const task = await scene.findTask(step.task);
  if (!task || !isOpen(task) || task.holds.some(({ kind }) => kind === "needs")) return undefined;
  const open = sluice.findTurn(task);
  if (open || step.do.endsWith("ends its turn")) return open;

  if (!task.is_running && task.state !== "queued") {
    const sent = await unlessRefused(sluice.call("send", { session: task.id, message: "Go on" }));
    if (!sent) return undefined;
  }
  return poll(() => sluice.findTurn(task), { timeoutMs: TURN_TIMEOUT_MS, intervalMs: 10 });
}

async function perform(agent: ReturnType<typeof createAgent>, step: AgentStep): Promise<unknown> {
  const { run, commit, ownFile, isOwnCommit } = agent;
  if (step.do === "agent adds all and ends its turn") return agent.ignoreConflicts();
  await agent.resolveConflicts();

  switch (step.do) {
    case "agent commits":
      return agent.write(step.file, commit);
    case "agent leaves uncommitted":
      return agent.write(step.file);
    case "agent amends":
      return agent.write(step.file, `${isOwnCommit}; git add -A; git commit -q --amend --no-edit`);
    case "agent renames":
      return run(`git mv ${step.file} ${step.task}-moved-${step.file}; ${commit}`);
    case "agent stashes":
      return agent.write(ownFile, "git stash -q --include-untracked");
    case "agent makes a side branch":
      return agent.write(
        ownFile,
        `git checkout -q -b side-$(git rev-parse HEAD); ${commit}; git checkout -q -`,
      );
    case "agent uncommits":
      return run(`${isOwnCommit}; git reset -q --soft HEAD~`);
    case "agent discards its commit":
      return agent.remove(`${isOwnCommit}; git reset -q --hard HEAD~`);
    case "agent squashes onto the base":
      return run(`git reset -q --soft origin/main; ${commit}`);
    case "agent breaks the check":
      return agent.write(ownFile, commit, REJECTED);
    case "agent mends":
      await agent.remove(filterFiles(`$(git grep --untracked -l ${REJECTED})`, `-e ${REJECTED}`));
      return agent.restoreUndone();
    case "agent ends its turn":
      return agent.endTurn();
  }
}

/** Rewrites files without the lines that match, and without repeats. */
function filterFiles(files: string, patterns: string): string {
  return `for file in ${files}; do [ -e $file ] || continue
    grep -v ${patterns} $file | awk '!seen[$0]++' > .git/filtered; cp .git/filtered $file; done`;
}

function createAgent({ ledger }: Scene, task: string, turn: Turn) {
  const run = (script: string) => turn.run(script);
  const message = `Work on ${task}`;
  const commit = `git add -A; git commit -q -m '${message}'`;

  return {
    run,
    commit,
    endTurn: () => turn.end(),
    ownFile: `${task}.txt`,
    /** Ends a script unless HEAD is the agent's to rewrite. */
    isOwnCommit: `[ "$(git log -1 --format=%s)" = '${message}' ]; [ -n "$(git rev-list origin/main..)" ]
      [ -z "$(git rev-list --merges HEAD^!)" ]`,

    async write(file: string, then?: string, word?: string) {
      const line = ledger.newLine({ author: "agent", task }, word);
      if (!(await run(`echo '${line}' >> ${file}`))) return;
      ledger.written.add(line);
      if (then) await run(then);
    },

    /** Runs a script that throws lines away on purpose. */
    async remove(script: string) {
      const before = await run(PRINT_FILES);
      await run(script);
      addAll(ledger.removed, without(before ?? [], (await run(PRINT_FILES)) ?? []));
    },

    /** Puts back the lines of the base that a careless reset took out. */
    async restoreUndone() {
      const present = await run(PRINT_FILES);
      const ofBase = await run("git grep '' $(git merge-base HEAD origin/main)");
      for (const [, file, line] of ofBase?.map((hit) => hit.split(":")) ?? []) {
        if (present?.includes(line) || ledger.withdrawn.has(line)) continue;
        await run(`echo '${line}' >> ${file}`);
      }
    },

    /** Keeps both sides, less what a person has taken off the base. */
    async resolveConflicts() {
      const unwanted = ["^<<<<<<< ", "^=======$", "^>>>>>>> ", ...ledger.withdrawn];
      const patterns = unwanted.map((pattern) => `-e '${pattern}'`).join(" ");
      for (let round = 0; round < MAX_CONFLICTS_IN_A_ROW; round += 1) {
        const files = await run(LIST_CONFLICTS);
        if (!files?.length) return;
        await run(`${filterFiles(files.join(" "), patterns)}; git add -A
          if ${IS_REBASING}; then git rebase --continue; else ${commit}; fi`);
      }
    },

    async ignoreConflicts() {
      const lines = await run(`for file in $(${LIST_CONFLICTS}); do cat $file || true; done`);
      addAll(ledger.carried, lines?.filter((line) => ledger.withdrawn.has(line)) ?? []);
      await run(commit);
      await turn.end();
    },
  };
}
