import { Moon, OctagonX, Pause, Play } from "lucide-react";
import type { ReactNode } from "react";
import { dollars, relativeTime } from "../../client/format.ts";
import type { Night, Output } from "../../client/index.ts";
import { Action, FormButton } from "../components/dialog.tsx";
import { TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Section } from "../components/sections.tsx";
import { call } from "../data/session.ts";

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
  cost_usd,
  max_cost_usd,
  stopped_by,
  until_at,
}: Night): string {
  const merged = `${merges}${max_merges === null ? "" : ` of ${max_merges}`} merges`;
  const spent = `${dollars(cost_usd)}${max_cost_usd === null ? "" : ` of ${dollars(max_cost_usd)}`}`;
  return `${merged} and ${spent} so far. ${stopped_by ?? `It ends ${relativeTime(until_at)}.`}`;
}

function startNight(values: Values): Promise<unknown> {
  return call("start_night", {
    until: values.text("until"),
    max_merges: values.number("merges"),
    max_cost_usd: values.number("cost"),
  });
}

export function Controls({
  workspace: { night, is_paused, is_stopped, settings },
}: {
  workspace: Output<"get_workspace">;
}) {
  return (
    <Section title="Right now">
      <ul className="card rows">
        <Control
          title="Night"
          text={
            night
              ? nightText(night)
              : "All work merges by itself, until a time, a number of merges or a cost."
          }
        >
          {night ? (
            <Action label="End the night" run={() => call("end_night", {})} />
          ) : (
            <FormButton label="Start a night" icon={Moon} submit="Start" onSubmit={startNight}>
              <TextField
                name="until"
                label="Until"
                type="time"
                value="07:00"
                hint={`In ${settings.time_zone}.`}
                required
              />
              <TextField
                name="merges"
                label="At most this many merges"
                type="number"
                value={20}
                half
              />
              <TextField
                name="cost"
                label="At most this many dollars"
                type="number"
                value={60}
                half
              />
            </FormButton>
          )}
        </Control>
        <Control
          title="Pause"
          text="Nothing new starts and nothing merges. Running tasks carry on."
        >
          {is_paused || is_stopped ? (
            <Action label="Resume" icon={Play} run={() => call("resume_workspace", {})} />
          ) : (
            <Action label="Pause" icon={Pause} run={() => call("pause_workspace", {})} />
          )}
        </Control>
        <Control title="Stop everything" text="Every agent stops now. No work is lost.">
          <FormButton
            label="Stop everything"
            icon={OctagonX}
            look="danger"
            submit="Stop everything"
            isDangerous
            onSubmit={() => call("stop_all", {})}
          >
            <p className="field muted">
              Every turn ends now, and all work is kept. Nothing starts or merges until you resume.
            </p>
          </FormButton>
        </Control>
      </ul>
    </Section>
  );
}
