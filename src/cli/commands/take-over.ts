import { spawnSync } from "node:child_process";
import { short } from "../../contract/words.ts";
import { command, flag, option, required, text } from "../command.ts";
import { act, call, connect, presentable } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { findCheckout, isCheckoutAt, runGit, runGitWith, tryGit } from "../repository/git.ts";
import { openBrowser } from "../terminal/browser.ts";
import { orStdin } from "../terminal/input.ts";
import { indent, lines } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { cyan, dim, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { taskHandle, taskSummary } from "../views/task.ts";
import { TASK, WATCH } from "./parameters.ts";
import { watchTask } from "./watch.ts";

const PREVIEW_WAIT_MS = 300_000;
/** Git would otherwise replace an ignored file, such as `.env`, with the one that the branch holds. */
const SWITCH = ["switch", "--quiet", "--no-overwrite-ignore"];
/** With husky and its like, the hooks are files of the branch, which an agent wrote. */
const NO_HOOKS = {
  GIT_CONFIG_PARAMETERS:
    `${process.env.GIT_CONFIG_PARAMETERS ?? ""} 'core.hooksPath=/dev/null'`.trim(),
};

async function reachWorktree(reference: string) {
  const { task } = await call("get_task", { task: reference });
  const handle = taskHandle(task);
  // A running agent could plant again what has just been cleared away.
  if (task.is_running)
    throw new UserError(
      `The agent of ${task.name} is at work there. Wait for its turn to end, or run "sluice stop ${handle}".`,
    );
  const { openWorktree } = await import("../../host/index.ts");
  const path = await openWorktree(homePath(), task.id);
  if (path !== undefined) return { path, handle };
  if (task.ended_at !== null)
    throw new UserError(
      `${task.name} is ${task.state}, and has no worktree on this machine. "sluice show ${handle}" tells where its work is.`,
    );
  const where = task.machine ? `Its worktree is on ${task.machine}.` : `It is ${task.state}.`;
  throw new UserError(
    `${task.name} has no worktree on this machine. ${where} "sluice checkout ${handle}" fetches its branch.`,
  );
}

export const path = command({
  name: "path",
  summary: "Print the folder of a task's worktree",
  parameters: { task: TASK },
  run: async ({ task }) =>
    show({ path: (await reachWorktree(task)).path }, (result) => result.path),
});

export const shell = command({
  name: "shell",
  summary: "Start your shell in a task's worktree",
  parameters: { task: TASK },
  async run({ task }) {
    const { path: cwd, handle } = await reachWorktree(task);
    console.error(
      dim(
        `This shell is outside the sandbox. When you have left it, "sluice submit ${handle}" sends your edits to the gates.`,
      ),
    );
    process.exitCode =
      spawnSync(process.env.SHELL || "/bin/sh", { cwd, stdio: "inherit" }).status ?? 1;
  },
});

export const edit = command({
  name: "edit",
  summary: "Open a task's worktree in your editor",
  parameters: { task: TASK },
  async run({ task }) {
    const editor = process.env.VISUAL || process.env.EDITOR;
    if (!editor)
      throw new UserError('No editor is set. Set VISUAL, as in "VISUAL=code sluice edit TASK".');
    const { path: cwd, handle } = await reachWorktree(task);
    process.exitCode =
      spawnSync("sh", ["-c", `${editor} "$1"`, "sh", cwd], { cwd, stdio: "inherit" }).status ?? 1;
    show(
      { path: cwd },
      () => `When you have saved, ${typed("submit", handle)} sends your edits to the gates.`,
    );
  },
});

export const checkout = command({
  name: "checkout",
  summary: "Bring a task's branch into the clone that you are in",
  parameters: { task: TASK },
  async run(input) {
    const here = findCheckout(process.cwd());
    if (here === undefined)
      throw new UserError(
        "This folder is in no git repository. Run this in your clone of the project.",
      );
    const { task, revisions } = await call("get_task_details", input);
    if (revisions.length === 0 || task.ended_at !== null)
      throw new UserError(
        `${task.name} is ${task.state}, and has no branch at the remote. "sluice show ${taskHandle(task)}" tells where its work is.`,
      );
    const { repo } = (await call("get_project", { project: task.project })).project;
    const { branch } = task;
    const remote =
      tryGit(here, "remote")
        ?.split("\n")
        .find((name) => tryGit(here, "remote", "get-url", name) === repo) ?? repo;
    runGit(here, "fetch", "--quiet", "--no-tags", "--", remote, `refs/heads/${branch}`);
    const sha = runGit(here, "rev-parse", "FETCH_HEAD");
    // Git would refuse Sluice's pushes to a branch that is checked out in the project's own repository.
    const isTheRemote = isCheckoutAt(here, repo);
    refuseToStrandCommits(here, sha);
    if (isTheRemote) runGitWith(NO_HOOKS, here, ...SWITCH, "--detach", sha);
    else switchToBranch(here, { branch, remote, sha });
    runGitWith(NO_HOOKS, here, "update-ref", lastFetched(branch), sha);
    show({ branch, sha }, () =>
      lines(
        done(`You are on ${short(sha)}, ${isTheRemote ? "the tip of" : "in"} ${branch}.`),
        indent(
          `To send it your own commits: ${isTheRemote ? `git push . HEAD:${branch}` : "git push"}`,
        ),
      ),
    );
  },
});

const lastFetched = (branch: string) => `refs/sluice/fetched/${branch}`;

function refuseToStrandCommits(here: string, sha: string): void {
  if (tryGit(here, "rev-list", "-1", "HEAD", "--not", "--glob=refs/*", sha))
    throw new UserError(
      'You have commits here that are on no branch. Push them, or keep them with "git switch -c NAME".',
    );
}

function switchToBranch(
  here: string,
  { branch, remote, sha }: Record<"branch" | "remote" | "sha", string>,
): void {
  const own = tryGit(here, "rev-parse", "--quiet", "--verify", `refs/heads/${branch}`);
  const isDisposable =
    own === undefined ||
    own === tryGit(here, "rev-parse", "--quiet", "--verify", lastFetched(branch)) ||
    tryGit(here, "merge-base", "--is-ancestor", own, sha) !== undefined;
  if (!isDisposable)
    throw new UserError(
      `Your branch ${branch} has commits that the task's lacks. Push them, or rename that branch.`,
    );
  runGitWith(NO_HOOKS, here, ...SWITCH, "-C", branch, sha);
  runGit(here, "config", `branch.${branch}.remote`, remote);
  runGit(here, "config", `branch.${branch}.merge`, `refs/heads/${branch}`);
}

export const submit = command({
  name: "submit",
  summary: "Send your own edits in a task's worktree through the gates",
  parameters: { task: TASK, watch: WATCH },
  async run({ watch, ...input }) {
    const { task } = await act("submit_task", input, taskSummary);
    if (watch) await watchTask(task.id);
  },
});

export const describe = command({
  name: "describe",
  summary: "Set the message with which a task lands",
  parameters: {
    task: TASK,
    title: required(option(text, "text", "its first line", "t")),
    body: option(text, "text", "the rest, or - for stdin (default: as it is)", "b"),
  },
  async run({ task, title, body }) {
    const { message } = await connect().call("get_task_details", { task });
    const kept = message && message.pull_body !== message.body ? message.pull_body : undefined;
    const input = {
      task,
      title,
      body: body === undefined ? message?.body : await orStdin(body),
      pull_body: kept,
    };
    await act("describe_change", input, (result) => done(`It lands as: ${result.message.title}`));
  },
});

export const preview = command({
  name: "preview",
  summary: "Start a task's app, with the project's preview command",
  parameters: { task: TASK, stop: flag("stop it instead") },
  async run({ task, stop }) {
    if (stop) return act("stop_preview", { task }, () => done("Its preview is stopped."));
    const started = presentable(
      await connect().settle("start_preview", { task }, { timeoutMs: PREVIEW_WAIT_MS }),
    );
    const { url, sha, machine, log } = started;
    if (url === null) throw new UserError(`The preview did not start.\n${log}`);
    show(started, () =>
      lines(
        done(`${short(sha)} runs on ${machine}, at ${cyan(url)}`),
        indent("It stops after 15 minutes without use."),
      ),
    );
    return openBrowser(url);
  },
});
