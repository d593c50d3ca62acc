import { Plus, Server } from "lucide-react";
import { useState } from "react";
import { SECOND_MS } from "../../contract/limits.ts";
import { may } from "../acting/deed.ts";
import { Form } from "../acting/form.tsx";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { CopyLine } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { MachineCard } from "./card.tsx";
import { GRANTS } from "./grants.ts";
import { Quotas } from "./quotas.tsx";

function LinkMachine() {
  const [code, setCode] = useState<string>();
  if (code === undefined) {
    return (
      <Form
        submit="Make a code"
        operation="create_link_code"
        fields={[
          {
            name: "grants",
            label: "The new machine may",
            choices: GRANTS,
            initial: Object.keys(GRANTS),
            isRequired: true,
          },
          { name: "projects", label: "Only for these projects", placeholder: "All" },
        ]}
        done={null}
        after={(made) => setCode(made.code)}
      />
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
  const link = may("create_link_code") && (
    <Opens label="Link a machine" icon={Plus} operation="create_link_code">
      {(close) => (
        <Dialog title="Link a machine" onClose={close}>
          <LinkMachine />
        </Dialog>
      )}
    </Opens>
  );
  return (
    <Page title="Machines" actions={link}>
      <Loaded query={useRead("list_machines", {}, { everyMs: 15 * SECOND_MS })}>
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
