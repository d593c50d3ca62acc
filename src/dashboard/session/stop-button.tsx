import { Square } from "lucide-react";
import { Action } from "../acting/action.tsx";

/** `session` is a task, a chat or a lead. */
export function StopButton({ session }: { session: string }) {
  return (
    <Action
      label="Stop"
      icon={Square}
      operation="stop"
      given={{ session }}
      done="The agent was told to stop."
    />
  );
}
