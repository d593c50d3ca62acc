import type { Machine } from "../../client/index.ts";
import { ActionMenu, type MenuAction, type MenuActions } from "../acting/menu.tsx";
import { Holds } from "../components/feedback.tsx";
import { Badge, Meter, Time } from "../components/inline.tsx";
import { Facts } from "../components/sections.tsx";
import { GRANTS } from "./grants.ts";

function machineActions(current: Machine): MenuActions {
  const { id: machine, name, is_draining, profiles } = current;
  return [
    {
      label: "Edit",
      submit: "Save",
      operation: "update_machine",
      given: { machine },
      current,
      fields: [
        {
          name: "labels",
          label: "Labels",
          hint: "A task or a project can ask for a machine by a label.",
        },
        { name: "grants", label: "It may", choices: GRANTS },
      ],
      done: `${name} is saved.`,
    },
    {
      label: is_draining ? "Stop draining" : "Drain",
      explanation: is_draining
        ? "It takes new work again."
        : "It finishes its tasks and takes no more.",
      operation: "update_machine",
      given: { machine, is_draining: !is_draining },
      done: is_draining ? `${name} takes work again.` : `${name} takes no more work.`,
    },
    ...profiles
      .filter(({ holds }) => holds.length > 0)
      .map(
        ({ name: profile }): MenuAction => ({
          label: `Try ${profile} again`,
          explanation: "Do this after you have logged it in, or raised its limit.",
          operation: "resume_profile",
          given: { machine, profile },
          done: `${profile} gets work again.`,
        }),
      ),
    {
      label: "Revoke",
      explanation:
        "It is unlinked at once. Its tasks go on elsewhere, from their last checkpoints. A project whose path is on it waits until you link it again, or change the path in the project's rules.",
      operation: "revoke_machine",
      given: { machine },
      done: `${name} is unlinked.`,
    },
  ];
}

export function MachineCard({ machine }: { machine: Machine }) {
  const { name, state, is_draining, running, slots, load, profiles, last_seen_at } = machine;
  return (
    <section className="card padded stack">
      <div className="row">
        <h2 className="clip ask-title">{name}</h2>
        <Badge tone={state === "reachable" && !is_draining ? "good" : "warn"}>
          {is_draining ? "draining" : state}
        </Badge>
        {machine.is_ephemeral && <Badge>ephemeral</Badge>}
        <span className="grow" />
        <ActionMenu label={`Controls for ${name}`} actions={machineActions(machine)} />
      </div>
      <Holds holds={[machine, ...profiles].flatMap(({ holds }) => holds)} />
      <Facts
        entries={{
          Slots: (
            <div className="gauge">
              <span>
                {running} of {slots}
              </span>
              <Meter label="Slots in use" value={running} max={slots} />
            </div>
          ),
          "Load per core": (
            <div className="gauge">
              <span>{load.toFixed(2)}</span>
              <Meter label="Load" value={load} max={2} tone={load > 1.5 ? "warn" : "accent"} />
            </div>
          ),
          Agents:
            profiles.map((profile) => profile.name).join(", ") ||
            "None. Install Claude Code or Codex there.",
          May: machine.grants.join(", "),
          Labels: machine.labels.join(", "),
          Isolation: machine.isolation,
          System: [machine.os, machine.version && `Sluice ${machine.version}`]
            .filter(Boolean)
            .join(" · "),
          Seen:
            last_seen_at === null ? "Never. Run sluice host there." : <Time at={last_seen_at} />,
        }}
      />
    </section>
  );
}
