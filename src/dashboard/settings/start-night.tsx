import { Moon } from "lucide-react";
import type { Output } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";

interface NightProps {
  readonly timeZone: string;
  readonly waiting: Output<"list_waiting">["tasks"];
}

export function StartNight({ timeZone, waiting }: NightProps) {
  return (
    <Action
      label="Start a night"
      icon={Moon}
      submit="Start"
      operation="start_night"
      fields={[
        { name: "until", label: "Until", type: "time", initial: "07:00", hint: `In ${timeZone}.` },
        {
          name: "max_merges",
          label: "At most this many merges",
          initial: 20,
          placeholder: "No limit",
          half: true,
        },
        {
          name: "max_cost_usd",
          label: "At most this many dollars",
          initial: 60,
          placeholder: "No limit",
          half: true,
        },
        waiting.length > 0 && {
          name: "include_waiting",
          label: "These already wait for your approval",
          hint: "Tick those that should merge tonight. The rest keep waiting.",
          control: "ticks",
          // A tick is for the commit beside it.
          choices: Object.fromEntries(
            waiting.map(({ id, name, sha }) => [`${id} ${sha}`, `${name}, at ${short(sha)}`]),
          ),
          read(text) {
            const [task, sha] = text.split(" ");
            return { task, sha };
          },
        },
      ]}
      done="The night has begun."
    />
  );
}
