import { argument, command, flag, oneOf, sentence, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { lines } from "../terminal/layout.ts";
import { dim } from "../terminal/style.ts";
import { checklist } from "../views/details.ts";
import { done } from "../views/done.ts";
import { TASK } from "./parameters.ts";

export const items = {
  name: "checklist",
  summary: "Read and edit a task's checklist, and switch its auto-loop",
  commands: [
    command({
      name: "list",
      summary: "Print it",
      parameters: { task: TASK },
      run: (input) =>
        act("list_items", input, (result) =>
          lines(
            checklist(result) || "The checklist is empty.",
            result.auto_loop && dim(`Auto-loop is ${result.auto_loop.enabled ? "on" : "off"}.`),
          ),
        ),
    }),
    command({
      name: "add",
      summary: "Add an item",
      parameters: {
        task: TASK,
        title: sentence("the item"),
        criterion: flag("an acceptance criterion"),
      },
      run: ({ criterion, ...input }) =>
        act("create_item", { ...input, is_acceptance_criterion: criterion }, ({ item }) =>
          checklist({ items: [item] }),
        ),
    }),
    command({
      name: "set",
      summary: "Change an item's status",
      parameters: {
        task: TASK,
        item_id: argument(text, "the item"),
        status: argument(oneOf("pending", "in_progress", "done"), "its status"),
      },
      run: (input) => act("update_item", input, ({ item }) => checklist({ items: [item] })),
    }),
    command({
      name: "ready",
      summary: "End grooming",
      parameters: { task: TASK },
      run: (input) => act("mark_auto_loop_ready", input, () => done("The checklist is ready.")),
    }),
    command({
      name: "loop",
      summary: "Switch auto-loop",
      parameters: { task: TASK, state: argument(oneOf("on", "off"), "its state") },
      run: ({ task, state }) =>
        act("set_auto_loop", { task, enabled: state === "on" }, () =>
          done(`Auto-loop is ${state}.`),
        ),
    }),
  ],
};
