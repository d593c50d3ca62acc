import { Plus, Server } from "lucide-react";
import { useState } from "react";
import { words } from "../../client/format.ts";
import type { Machine } from "../../client/index.ts";
import {
  Badge,
  CopyLine,
  Empty,
  Facts,
  Holds,
  Loaded,
  Meter,
  Section,
  Time,
} from "../components/basics.tsx";
import { Dialog, Opens } from "../components/dialog.tsx";
import { CheckField, TextField } from "../components/fields.tsx";
import { Form, type Values } from "../components/form.tsx";
import { ActionMenu, type MenuAction } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/session.ts";

const GRANTS = [
  { grant: "work", label: "Work on tasks" },
  { grant: "review", label: "Review commits" },
  { grant: "check", label: "Run checks" },
  { grant: "merge", label: "Merge" },
] as const;

const grantsOf = (values: Values) => GRANTS.map(({ grant }) => grant).filter(values.checked);

function GrantFields({ given }: { given?: Machine["grants"] }) {
  return GRANTS.map(({ grant, label }) => (
    <CheckField
      key={grant}
      name={grant}
      label={label}
      value={given?.includes(grant) ?? true}
      half
    />
  ));
}

function LinkMachine() {
  const [code, setCode] = useState<string>();
  if (code === undefined) {
    return (
      <Form
        submit="Make a code"
        onSubmit={async (values) =>
          setCode((await call("create_link_code", { grants: grantsOf(values) })).code)
        }
      >
        <p className="field muted">What may the new machine do?</p>
        <GrantFields />
      </Form>
    );
  }
  return (
    <>
      <p>Run these on the other machine. The code works once, within 15 minutes.</p>
      <CopyLine text={`sluice link ${location.origin} ${code}`} />
      <CopyLine text="sluice host" />
    </>
  );
}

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

function MachineCard({ machine }: { machine: Machine }) {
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
          "Load a core": (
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

function Quotas() {
  const accounts = useRead("list_accounts", {}).data?.accounts ?? [];
  const windows = accounts.flatMap(({ account, windows }) =>
    windows.map((window) => ({ account, ...window })),
  );
  if (windows.length === 0) return null;
  return (
    <Section title="Usage limits">
      <ul className="card rows">
        {windows.map(({ account, name, used, resets_at }) => (
          <li key={account + name} className="stack tight">
            <div className="row">
              <span className="grow clip">
                <strong>{account}</strong> <span className="muted">{words(name)}</span>
              </span>
              <span className="nowrap">{Math.round(used * 100)}%</span>
              {resets_at !== null && (
                <span className="muted small nowrap">
                  resets <Time at={resets_at} />
                </span>
              )}
            </div>
            <Meter
              label={`${account}, ${words(name)}`}
              value={used}
              tone={used >= 0.9 ? "bad" : "accent"}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function MachinesPage() {
  const link = (
    <Opens label="Link a machine" icon={Plus}>
      {(close) => (
        <Dialog title="Link a machine" onClose={close}>
          <LinkMachine />
        </Dialog>
      )}
    </Opens>
  );
  return (
    <Page title="Machines" actions={link}>
      <Loaded query={useRead("list_machines", {})}>
        {({ machines }) => {
          const linked = machines.filter(({ state }) => state !== "revoked");
          if (linked.length > 0)
            return (
              <div className="tiles">
                {linked.map((machine) => (
                  <MachineCard key={machine.id} machine={machine} />
                ))}
              </div>
            );
          return (
            <Empty icon={Server} title="No machine is linked">
              Agents, checks and merges run on your own machines. Link one to begin.
            </Empty>
          );
        }}
      </Loaded>
      <Quotas />
    </Page>
  );
}
