import { setTimeout as pause } from "node:timers/promises";
import { type Ask, Refusal, type Task } from "../../client/index.ts";
import { option, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { findShownCommit, noteShown } from "../shown-commits.ts";
import { say } from "../terminal/output.ts";
import { askCard } from "../views/ask.ts";
import { holdLines } from "../views/task.ts";

const PULL_REFERENCE = /([\w.-]+\/[\w.-]+)(?:[#!]|\/pulls?\/|\/-\/merge_requests\/)(\d+)/;
const LOOK_WAIT_MS = 5_000;
const LOOK_POLL_MS = 150;

export const SHA = option(text, "commit", "the commit to approve (default: the one last shown)");

async function lookUp(reference: string): Promise<Task | undefined> {
  try {
    return (await call("get_task", { task: reference })).task;
  } catch (error) {
    if (error instanceof Refusal && error.status < 500) return undefined;
    throw error;
  }
}

/** Nothing for a chat, or a pull request that Sluice has not met: the approval judges the name. */
async function findTask(reference: string): Promise<Task | undefined> {
  const [, repository, number] = PULL_REFERENCE.exec(reference) ?? [];
  if (number === undefined) return lookUp(reference);
  const task = await lookUp(`#${number}`);
  return task?.pull?.url.includes(`/${repository}/`) ? task : undefined;
}

/** The commit that this user was last shown. One who was shown none approves the present one. */
export function seenCommit(task: string | null, present: string | null): string | undefined {
  if (present === null) return undefined;
  return (task === null ? undefined : findShownCommit(task)) ?? present;
}

export async function commitToApprove(
  reference: string,
  given: string | undefined,
): Promise<string | undefined> {
  const task = await findTask(reference);
  return given ?? (task && seenCommit(task.id, task.head));
}

/** Adds the way forward to the refusal of an approval whose commit has been replaced. */
export function adviseIfMovedOn(error: unknown): never {
  if (!(error instanceof Refusal) || error.code !== "stale_revision") throw error;
  const advice = 'Nothing was approved. "sluice diff TASK" or "sluice asks" shows the new commit.';
  throw new Refusal(error.code, `${error.message} ${advice}`);
}

async function waitForLook(id: string): Promise<Task["holds"]> {
  for (const endsAt = Date.now() + LOOK_WAIT_MS; ; await pause(LOOK_POLL_MS)) {
    const { holds } = (await call("get_task", { task: id })).task;
    const looking = holds.filter(({ kind }) => kind === "looking");
    if (looking.length === 0 || Date.now() >= endsAt) return looking;
  }
}

/** After an approval a host looks for edits in the worktree. If it finds some, the merge waits. */
export async function tellOfEdits(task: string): Promise<void> {
  const looking = await waitForLook(task);
  if (looking.length > 0) return say(holdLines(looking));

  const isAboutEdits = (ask: Ask) => ask.task === task && ask.kind === "edits";
  const ask = (await call("list_asks", {})).asks.find(isAboutEdits);
  if (ask === undefined) return;
  say(`\n${askCard(ask)}`);
  noteShown([ask]);
}
