import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { plural } from "../../../contract/words.ts";
import { listProjects, projectTarget, requireProject } from "../../core/projects/index.ts";
import { countChecksSince, listFlakyTests, noteRepair } from "../../core/remote/index.ts";
import { getTask, isOpen } from "../../core/tasks/index.ts";
import { addTask, taskReply } from "../../core/work/index.ts";
import { handler, notFound, paragraphs, untrusted, withinSight } from "../../kernel/index.ts";

const list = handler(operations.listFlakyTests, {
  target: withinSight,
  run(tx, _, input) {
    const projects =
      input.project === undefined ? listProjects(tx) : [requireProject(tx, input.project)];
    const tests = projects.flatMap((project) =>
      listFlakyTests(tx, project.id).map((test) => {
        const { name, flakes, last_at } = test;
        const checks = countChecksSince(tx, test);
        const task = test.repair === null ? undefined : getTask(tx, test.repair);
        const repair = task && isOpen(task) ? { id: task.id, name: task.name } : null;
        return {
          project: project.name,
          name,
          flakes,
          checks,
          rate: flakes / checks,
          last_at,
          repair,
        };
      }),
    );
    return { tests: tests.toSorted((a, b) => b.flakes - a.flakes) };
  },
});

const repair = handler(operations.repairFlakyTest, {
  target: projectTarget,
  run(tx, project, input) {
    const all = listFlakyTests(tx, project.id);
    const partly = all.filter(({ name }) => name.includes(input.test));
    const test =
      all.find(({ name }) => name === input.test) ?? (partly.length === 1 ? partly[0] : undefined);
    if (!test) {
      const found = partly.length === 0 ? "no flaky test" : plural(partly.length, "flaky test");
      throw notFound(
        phrase`${project.name} has ${found} with that in its name. \`list_flaky_tests\` shows the whole names.`,
      );
    }
    const earlier = test.repair === null ? undefined : getTask(tx, test.repair);
    if (earlier && isOpen(earlier)) return taskReply(earlier);

    const task = addTask(tx, {
      project,
      name: `Repair a flaky test ${tx.newId().slice(0, 4)}`,
      prompt: paragraphs(
        `This test failed and then passed on the same commit, in ${test.flakes} of ${plural(countChecksSince(tx, test), "check")}:`,
        untrusted("test", test.name),
        "Run it many times to see it fail. Find the cause, in the test or in the code that it tests, and mend that. Do not skip it, retry it, or weaken what it checks.",
      ),
    });
    noteRepair(tx, test, task.id);
    return taskReply(task);
  },
});

export const flakyHandlers = [list, repair];
