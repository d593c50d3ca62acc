import { Plus, Server } from "lucide-react";
import { SECOND_MS } from "../../contract/limits.ts";
import { may } from "../acting/deed.ts";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { MachineCard } from "./card.tsx";
import { LinkCodes } from "./codes.tsx";
import { LinkMachine } from "./link.tsx";
import { Quotas } from "./quotas.tsx";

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
      {may("list_link_codes") && <LinkCodes />}
      <Quotas />
    </Page>
  );
}
