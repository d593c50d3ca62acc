import type { Machine } from "../../client/index.ts";
import { Holds } from "../components/feedback.tsx";
import { TextField } from "../components/fields.tsx";
import { Badge, Meter, Time } from "../components/inline.tsx";
import { ActionMenu, type MenuAction } from "../components/menu.tsx";
import { Facts } from "../components/sections.tsx";
import { call } from "../data/signed-in.ts";
import { GrantFields, grantsOf } from "./grants.tsx";

function machineActions({
  id: machine,
  is_draining,
  labels,
  grants,
  profiles,
}: Machine): MenuAction[] {
  return [
    {
      label: "Edit",
      explanation: "A task or a project can ask for a machine by a label.",
      fields: (
        <>
          <TextField name="labels" label="Labels" value={labels.join(", ")} />
          <GrantFields given={grants} />
        </>
      ),
      run: (values) =>
        call("update_machine", {
          machine,
          labels: values.list("labels"),
          grants: grantsOf(values),
        }),
    },
    {
      label: is_draining ? "Stop draining" : "Drain",
      explanation: is_draining
        ? "It takes new work again."
        : "It finishes its tasks and takes no more.",
      run: () => call("update_machine", { machine, is_draining: !is_draining }),
    },
    ...profiles
      .filter(({ holds }) => holds.length > 0)
      .map(({ name }) => ({
        label: `Try ${name} again`,
        explanation: "Do this after you have logged it in, or raised its limit.",
        run: () => call("resume_profile", { machine, profile: name }),
      })),
    {
      label: "Revoke",
      explanation:
        "It is unlinked at once. Its tasks go on elsewhere, from their last checkpoints.",
      isDangerous: true,
      run: () => call("revoke_machine", { machine }),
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
