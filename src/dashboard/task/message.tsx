import { Pencil } from "lucide-react";
import type { TaskDetails } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { maySteer } from "../acting/rights.ts";
import { call } from "../data/signed-in.ts";

export function EditMessage({ details: { task, message } }: { details: TaskDetails }) {
  if (!message || task.ended_at !== null || task.state === "landing" || !maySteer(task))
    return null;
  const { pull_body, ...commit } = message;
  return (
    <Action
      label="Edit message"
      icon={Pencil}
      look="quiet"
      submit="Save"
      operation="describe_change"
      given={{ task: task.id }}
      send={(input) =>
        call("describe_change", {
          ...commit,
          pull_body: pull_body === commit.body ? undefined : pull_body,
          ...input,
        })
      }
      current={commit}
      fields={[
        { name: "title", label: "First line" },
        { name: "body", label: "The rest", rows: 6, control: "text", emptyMeans: "" },
      ]}
      done="The message is saved."
    />
  );
}
