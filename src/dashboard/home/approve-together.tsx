import { CheckCheck } from "lucide-react";
import { approvableTogether } from "../../client/answers.ts";
import { splitList } from "../../client/format.ts";
import type { Ask } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import type { Result } from "../acting/deed.ts";
import { call } from "../data/signed-in.ts";

/** The dialog keeps the asks as they were when it opened, so each approval is for the commit that it names. */
export function ApproveTogether({ asks }: { asks: readonly Ask[] }) {
  const merges = approvableTogether(asks);
  if (merges.length < 2) return null;

  async function approve(ids: readonly string[]): Promise<Result<"answer_ask">> {
    const answers = await Promise.allSettled(
      merges
        .filter(({ id }) => ids.includes(id))
        .map(({ id, sha }) =>
          call("answer_ask", { ask: id, answer: "approve", sha: sha ?? undefined }),
        ),
    );
    // One that has moved on is refused, and the others still count.
    const outcome = answers.find(({ status }) => status === "rejected") ?? answers[0];
    if (outcome?.status !== "fulfilled") throw outcome?.reason;
    return outcome.value;
  }
  return (
    <Action
      label="Approve several"
      icon={CheckCheck}
      submit="Approve these"
      operation="answer_ask"
      explanation="Each approval is for the commit that is named here, and for no later one."
      fields={[
        {
          name: "$asks",
          label: "Merges",
          control: "ticks",
          isRequired: true,
          initial: merges.map(({ id }) => id),
          choices: Object.fromEntries(
            merges.map(({ id, task_name, sha }) => [id, `${task_name} (${short(sha ?? "")})`]),
          ),
        },
      ]}
      send={(_input, typed) => approve(splitList(typed("$asks")))}
      done="They are approved."
    />
  );
}
