import type { Input, Output, Task } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import type { ActionSpec } from "../acting/action.tsx";
import type { MenuAction } from "../acting/menu.tsx";
import { call } from "../data/signed-in.ts";

// A dialog keeps the action that it was opened with, so these send the commit that they name.

export function signOffAction(task: string, sha: string): ActionSpec<"sign_off"> {
  return {
    label: "Sign off",
    explanation: `Commit ${short(sha)}, and no later one, merges once its gates pass.`,
    operation: "sign_off",
    given: { task, sha },
    async send(input) {
      const result = await call("sign_off", input);
      if (result.failures.length === 0) return result;
      throw new Error(result.failures.map(({ gate, reason }) => `${gate}: ${reason}`).join("\n"));
    },
    done: `Commit ${short(sha)} is signed off.`,
  };
}

async function finishWithoutCommit(input: Input<"done">): Promise<Output<"done">> {
  const { name, head } = (await call("get_task", { task: input.session })).task;
  if (head === null) return call("done", input);
  throw new Error(`${name} has since submitted ${short(head)}. Look at it first.`);
}

export function finishAction({ id, name, head }: Task): MenuAction {
  const outcome =
    head === null
      ? "It has no commit yet; any changes go through the gates"
      : `Commit ${short(head)} merges once its gates pass`;
  return {
    label: "Finish",
    explanation: `Its agent stops. ${outcome}.`,
    operation: "done",
    given: { session: id, sha: head ?? undefined },
    send: head === null ? finishWithoutCommit : undefined,
    done: `${name} is finishing.`,
  };
}
