import type { Task } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import type { MenuAction } from "../components/menu.tsx";
import { call } from "../data/signed-in.ts";

// A dialog keeps the action that it was opened with, so these send the commit that they name.

export function signOffAction(task: string, sha: string): MenuAction {
  return {
    label: "Sign off",
    explanation: `Commit ${short(sha)}, and no later one, merges once its gates pass.`,
    async run() {
      const { failures } = await call("sign_off", { task, sha });
      if (failures.length > 0)
        throw new Error(failures.map(({ gate, reason }) => `${gate}: ${reason}`).join("\n"));
    },
  };
}

async function finishWithoutCommit(id: string): Promise<unknown> {
  const { name, head } = (await call("get_task", { task: id })).task;
  if (head === null) return call("done", { session: id });
  throw new Error(`${name} has since submitted ${short(head)}. Look at it first.`);
}

export function finishAction({ id, head }: Task): MenuAction {
  if (head === null) {
    return {
      label: "Finish",
      explanation: "Its agent stops. It has no commit yet; any changes go through the gates.",
      run: () => finishWithoutCommit(id),
    };
  }
  return {
    label: "Finish",
    explanation: `Its agent stops. Commit ${short(head)} merges once its gates pass.`,
    run: () => call("done", { session: id, sha: head }),
  };
}
