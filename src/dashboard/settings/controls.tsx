import { OctagonX, Pause } from "lucide-react";
import type { ReactNode } from "react";
import { relativeTime } from "../../client/format.ts";
import type { Night, Output } from "../../client/index.ts";
import { describeCost, dollars } from "../../contract/cost.ts";
import { Action } from "../acting/action.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { EndNight, ResumeWorkspace } from "../shell/banners.tsx";
import { StartNight } from "./start-night.tsx";

function Control({ title, text, children }: { title: string; text: string; children: ReactNode }) {
  return (
    <li className="row">
      <div className="grow">
        <strong>{title}</strong>
        <p className="muted small">{text}</p>
      </div>
      {children}
    </li>
  );
}

function nightText({
  merges,
  max_merges,
  max_cost_usd,
  stopped_by,
  until_at,
  ...cost
}: Night): string {
  const merged = `${merges}${max_merges === null ? "" : ` of ${max_merges}`} merges`;
  const spent = `${describeCost(cost) ?? "no reported cost"}${max_cost_usd === null ? "" : ` of ${dollars(max_cost_usd)}`}`;
  return `${merged} and ${spent} so far. ${stopped_by ?? `It ends ${relativeTime(until_at)}.`}`;
}

function NightControl({ night, timeZone }: { night: Night | null; timeZone: string }) {
  const waiting = useRead("list_waiting", {}).data?.tasks;
  if (night === null) {
    return (
      <Control
        title="Night"
        text="New work merges by itself, until a time, a number of merges or a cost."
      >
        {waiting && <StartNight timeZone={timeZone} waiting={waiting} />}
      </Control>
    );
  }
  const names = waiting?.map(({ name }) => name).join(", ");
  const left = names ? ` Left waiting for your approval: ${names}.` : "";
  return (
    <Control title="Night" text={nightText(night) + left}>
      <EndNight />
    </Control>
  );
}

export function Controls({
  workspace: { night, is_paused, is_stopped, settings },
}: {
  workspace: Output<"get_workspace">;
}) {
  return (
    <Section title="Right now">
      <ul className="card rows">
        <NightControl night={night} timeZone={settings.time_zone} />
        <Control
          title="Pause"
          text="Nothing new starts and nothing merges. Running tasks carry on."
        >
          {is_paused || is_stopped ? (
            <ResumeWorkspace />
          ) : (
            <Action
              label="Pause"
              icon={Pause}
              operation="pause_workspace"
              done="The workspace is paused."
            />
          )}
        </Control>
        <Control title="Stop everything" text="Every agent stops now. No work is lost.">
          <Action
            label="Stop everything"
            icon={OctagonX}
            look="danger"
            isDangerous
            operation="stop_all"
            explanation="Every turn ends now, and all work is kept. Nothing starts or merges until you resume."
            done="Every agent was told to stop."
          />
        </Control>
      </ul>
    </Section>
  );
}
