import { Plus, Server } from "lucide-react";
import { useState } from "react";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Form } from "../components/form.tsx";
import { CopyLine } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { MachineCard } from "./card.tsx";
import { GrantFields, grantsOf } from "./grants.tsx";
import { Quotas } from "./quotas.tsx";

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
