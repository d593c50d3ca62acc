import { Refusal } from "../../client/index.ts";
import { command, flag, list, oneOf, option, type Parse, sentence, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { requireCredentials } from "../connection/credentials.ts";
import { UsageError, UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { commitToStartFrom, describeLeftOut } from "../repository/own-work.ts";
import { orStdin } from "../terminal/input.ts";
import { indent, lines } from "../terminal/layout.ts";
import { show, wantsJson } from "../terminal/output.ts";
import { bold, dim, MARK, typed } from "../terminal/style.ts";
import { holdLines, taskHandle } from "../views/task.ts";
import { ATTACH, uploadFiles } from "./attachments.ts";
import { currentProject } from "./current-project.ts";
import { PROJECT, WATCH } from "./parameters.ts";
import { watchTask } from "./watch.ts";

export const PRIORITY = oneOf("urgent", "blocking", "normal", "background");

/** A shell takes `#12` for a comment, so the number alone is enough. */
const pull: Parse<string> = (given, label) => text(given, label).replace(/^(?=\d+$)/, "#");

/** Only this machine's host can read the checkout that a task starts from. */
async function thisMachine(given: string | undefined): Promise<string> {
  if (given !== undefined)
    throw new UsageError("--from runs the task on this machine. Leave --machine out.");
  const { url, workspace } = requireCredentials();
  const links = (await import("../../host/index.ts"))
    .listLinks(homePath())
    .filter((each) => each.workspace === workspace);
  const link = links.find((each) => each.url === url) ?? links[0];
  if (!link)
    throw new UserError(
      '--from needs a host on this machine. Run "sluice link", then "sluice host".',
    );
  return link.machine;
}

/** The task exists by now, so the error must not invite a second try of the command. */
function tellOfUnarmed(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  throw new Refusal(error.code, `The task is queued, but not armed. ${error.message}`);
}

export const run = command({
  name: "run",
  summary: "Queue a task",
  parameters: {
    prompt: sentence("what the agent should do, or - to read it from stdin"),
    project: PROJECT,
    watch: WATCH,
    name: option(text, "name", "the task's name (default: from the prompt)", "n"),
    model: {
      ...list(text, "profile[/model]", "the agent that does the work; with several, each tries it"),
      short: "m",
    },
    attach: ATTACH,
    from: option(text, "commit", "start from your own work; HEAD includes what is uncommitted"),
    arm: flag("merge without asking once every gate passes"),
    scope: list(text, "glob", "files that it may change"),
    needs: list(text, "task", "a task that must merge first"),
    after: option(text, "task", "a task that must end first, or any"),
    priority: option(PRIORITY, "level", "its place in the queue"),
    now: option(text, "reason", "start past the running limit"),
    machine: option(text, "name", "a machine's name or label"),
    base: option(text, "branch", "the branch to merge into"),
    branch: option(text, "branch", "the task's own branch"),
    pr: option(pull, "url", "start from this open pull request; its number will do"),
    plan: flag("have the plan model write a plan first"),
    plan_only: flag("plan, then wait for your approval"),
    loop: flag("work through a checklist, one verified item a turn"),
    item: list(text, "title", "a first checklist item"),
    criterion: list(text, "text", "an acceptance criterion"),
    permissions: option(oneOf("plan", "strict", "interactive", "bypass"), "mode", "what it may do"),
    effort: option(oneOf("low", "medium", "high", "xhigh", "max"), "level", "reasoning effort"),
    terminal: flag("run the agent's own program in tmux, to attach to"),
    prove: flag("it must add a test that fails without its change"),
    skip_setup: flag("skip the project's install and setup"),
  },
  async run({
    watch,
    arm,
    now,
    pr,
    loop,
    item,
    criterion,
    permissions,
    effort,
    terminal,
    model,
    from,
    attach,
    ...rest
  }) {
    const project = await currentProject(rest.project);
    const readProject = async () => (await call("get_project", { project })).project;
    const isTriedOnce = (model?.length ?? 0) < 2;
    const started = await call("start_task", {
      ...rest,
      prompt: await orStdin(rest.prompt),
      project,
      ...(isTriedOnce ? { model: model?.[0] } : { attempts: model }),
      ...(from !== undefined && {
        from: commitToStartFrom(await readProject(), from),
        machine: await thisMachine(rest.machine),
      }),
      attachments: await uploadFiles(attach),
      now: now === undefined ? undefined : true,
      now_reason: now,
      pr_url: pr,
      auto_loop: loop,
      items: item,
      acceptance_criteria: criterion,
      permission_mode: permissions,
      reasoning_effort: effort,
      view: terminal && "terminal",
    });
    const tried = started.attempts ?? [started.task];
    for (const [index, { id }] of arm ? tried.entries() : [])
      tried[index] = (await call("arm", { task: id }).catch(tellOfUnarmed)).task;
    const [task = started.task] = tried;
    const leftOut =
      from === undefined &&
      pr === undefined &&
      !process.env.SLUICE_ROLE &&
      describeLeftOut(await readProject(), task.base);
    const notes = [...started.notes, ...(leftOut ? [leftOut] : [])];
    const follower = isTriedOnce ? (terminal ? "attach" : "watch") : "attempts";

    if (!(watch && wantsJson())) {
      show({ ...started, task, notes }, () =>
        lines(
          ...tried.map(
            ({ id, name }) => `${MARK.good} Queued ${bold(name)} in ${task.project}  ${dim(id)}`,
          ),
          ...notes.map((note) => indent(note)),
          !watch && holdLines(task.holds),
          !watch && indent(`Follow it with ${typed(follower, taskHandle(task))}`),
        ),
      );
    }
    if (watch) await watchTask(task.id);
  },
});
