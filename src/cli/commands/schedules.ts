import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { argument, command, option, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { lines, table } from "../terminal/layout.ts";
import { dim, MARK } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const NAME = argument(text, "its name");

function scheduleTable({ schedules }: Output<"list_schedules">): string {
  const rows = schedules.map(({ name, cron, time_zone, recipe, lead, next_at }) => [
    name,
    `${cron} ${dim(time_zone)}`,
    recipe ? `runs ${recipe}` : `prompts ${lead}`,
    dim(next_at === null ? "" : relativeTime(next_at)),
  ]);
  return table(rows) || "No schedules.";
}

export const schedule = {
  name: "schedule",
  summary: "Run a recipe, or prompt a lead, at set times",
  commands: [
    command({
      name: "list",
      summary: "List them, with when each runs next",
      parameters: {},
      run: () => act("list_schedules", {}, scheduleTable),
    }),
    command({
      name: "set",
      summary: "Add or replace one",
      parameters: {
        name: NAME,
        cron: argument(text, 'five fields in quotes, such as "30 2 * * 1-5"'),
        time_zone: option(text, "zone", "such as Europe/Oslo (default: the workspace's)"),
        recipe: option(text, "name", "the recipe to run"),
        lead: option(text, "kind", "the lead to prompt"),
        prompt: option(text, "text", "what the lead is sent"),
      },
      async run(input) {
        const { schedules } = await call("list_schedules", {});
        const earlier = schedules.find(({ name }) => name === input.name);
        await act("set_schedule", input, ({ schedule }) =>
          lines(
            scheduleTable({ schedules: [schedule] }),
            earlier && `${MARK.warning} It replaced the schedule of that name (${earlier.cron}).`,
          ),
        );
      },
    }),
    command({
      name: "remove",
      summary: "Delete one",
      parameters: { name: NAME },
      run: (input) => act("remove_schedule", input, () => done("Removed.")),
    }),
  ],
};
