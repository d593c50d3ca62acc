import { relativeTime } from "../../client/format.ts";
import { plural } from "../../contract/words.ts";
import { command, option, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { paragraphs, table } from "../terminal/layout.ts";
import { bold, dim, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { currentProject } from "./current-project.ts";

export const flaky = command({
  name: "flaky",
  summary: "List the tests that fail by chance, or start a task that repairs one",
  parameters: {
    project: option(text, "name", "only this project"),
    repair: option(text, "test", "start a repair of the test with this in its name"),
  },
  async run({ project, repair }) {
    if (repair !== undefined) {
      const input = { project: await currentProject(project), test: repair };
      await act("repair_flaky_test", input, ({ task }) =>
        done(`The task ${bold(task.name)} repairs it.`),
      );
      return;
    }
    await act("list_flaky_tests", { project }, ({ tests }) => {
      if (tests.length === 0) return "No test has been flaky in the last 30 days.";
      const rows = tests.map((test) => [
        `${Math.round(100 * test.rate)}%`,
        dim(`${test.flakes} of ${plural(test.checks, "check")}`),
        dim(relativeTime(test.last_at)),
        test.project,
        test.repair ? `${test.name} ${dim(`(${test.repair.name})`)}` : test.name,
      ]);
      return paragraphs(table(rows), `To have one repaired: ${typed("flaky --repair", "TEST")}`);
    });
  },
});
