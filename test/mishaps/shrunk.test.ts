import { expect, test } from "vitest";
import { createStage } from "./stage.ts";
import type { Step } from "./steps.ts";
import { explain } from "./violation.ts";

function story(name: string, steps: Step[]): void {
  test(name, async () => {
    const { violations, landings, diary } = await createStage().play(steps);
    expect(violations.map(explain), diary).toEqual([]);
    // Giving every task up would break no rule.
    expect(landings, diary).toBeGreaterThan(0);
  });
}

story("a file that was amended out of the base does not come back in a waiting task", [
  { do: "person commits", file: "private.txt" },
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "person amends a file out" },
]);

story("a commit that was rewound during a first turn does not come back", [
  { do: "person commits", file: "person.txt" },
  { do: "owner starts", task: "a", merge: "auto" },
  { do: "person rewinds" },
]);

story("a task that was rewound off the base does not land again inside the next", [
  { do: "owner starts", task: "a", merge: "auto" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "owner starts", task: "b", merge: "manual" },
  { do: "agent commits", task: "b", file: "b.txt" },
  { do: "agent ends its turn", task: "b" },
  { do: "person rewinds" },
]);

story("a commit that was cut out of the base's history does not come back", [
  { do: "person commits", file: "person.txt" },
  { do: "owner starts", task: "a", merge: "auto" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "owner starts", task: "b", merge: "manual" },
  { do: "person cuts out an older commit" },
]);

story("a task that was running at the backup and has merged does not merge again", [
  { do: "owner starts", task: "a", merge: "auto" },
  { do: "owner backs up" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "owner restores" },
]);

story("a restored task that has merged is found on the base, though its file changed since", [
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent commits", task: "a", file: "shared.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "owner backs up" },
  { do: "owner approves", task: "a" },
  { do: "person commits", file: "shared.txt" },
  { do: "owner restores" },
]);

story("a turn after a restore is kept, though the task's branch was pushed since the backup", [
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent leaves uncommitted", task: "a", file: "a.txt" },
  { do: "owner backs up" },
  { do: "agent ends its turn", task: "a" },
  { do: "owner restores" },
]);

story("a push to the branch during a second turn does not reset that turn away", [
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "person pushes to the branch", task: "a", file: "person.txt" },
]);

story("a task does not merge without the edits in its worktree, unasked", [
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "person edits the worktree", task: "a", file: "person.txt" },
]);

story("conflict markers do not land", [
  { do: "owner starts", task: "a", merge: "auto" },
  { do: "agent commits", task: "a", file: "shared.txt" },
  { do: "person commits", file: "shared.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "agent adds all and ends its turn", task: "a" },
]);

story("a soft reset onto a newer base does not delete a colleague's file", [
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "person commits", file: "person.txt" },
  { do: "agent squashes onto the base", task: "a" },
  { do: "agent ends its turn", task: "a" },
]);

story("a soft reset onto an amended base does not undo the amendment", [
  { do: "person commits", file: "shared.txt" },
  { do: "owner starts", task: "a", merge: "manual" },
  { do: "agent commits", task: "a", file: "a.txt" },
  { do: "agent ends its turn", task: "a" },
  { do: "person amends", file: "person.txt" },
  { do: "agent squashes onto the base", task: "a" },
  { do: "agent ends its turn", task: "a" },
]);
