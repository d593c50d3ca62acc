import { command, flag, list, oneOf, option, type Parse, sentence, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { orStdin } from "../terminal/input.ts";
import { indent, lines } from "../terminal/layout.ts";
import { show, wantsJson } from "../terminal/output.ts";
import { bold, dim, MARK, typed } from "../terminal/style.ts";
import { holdLines, taskHandle } from "../views/task.ts";
import { currentProject } from "./current-project.ts";
import { MODEL, PROJECT, WATCH } from "./parameters.ts";
import { watchTask } from "./watch.ts";

export const PRIORITY = oneOf("urgent", "blocking", "normal", "background");

/** A shell takes `#12` for a comment, so the number alone is enough. */
const pull: Parse<string> = (given, label) => text(given, label).replace(/^(?=\d+$)/, "#");

export const run = command({
  name: "run",
  summary: "Queue a task",
  parameters: {
    prompt: sentence("what the agent should do, or - to read it from stdin"),
    project: PROJECT,
    watch: WATCH,
    name: option(text, "name", "the task's name (default: from the prompt)", "n"),
    model: MODEL,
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
    loop: flag("work through a checklist, one verified item a launch"),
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
    ...rest
  }) {
    const started = await call("start_task", {
      ...rest,
      prompt: await orStdin(rest.prompt),
      project: await currentProject(rest.project),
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
    const { task } = arm ? await call("arm", { task: started.task.id }) : started;

    if (!(watch && wantsJson())) {
      show({ ...started, task }, ({ notes }) =>
        lines(
          `${MARK.good} Queued ${bold(task.name)} in ${task.project}  ${dim(task.id)}`,
          ...notes.map((note) => indent(note)),
          !watch && holdLines(task.holds),
          !watch &&
            indent(`Follow it with ${typed(terminal ? "attach" : "watch", taskHandle(task))}`),
        ),
      );
    }
    if (watch) await watchTask(task.id);
  },
});
