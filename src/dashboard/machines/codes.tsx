import { Trash2 } from "lucide-react";
import type { Output } from "../../client/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";

type LinkCode = Output<"list_link_codes">["codes"][number];

function termsOf({ grants, projects, labels, is_ephemeral, machines }: LinkCode): string {
  return [
    `May ${grants.join(", ")}`,
    projects ? `in ${projects.join(", ")}` : "in all projects",
    labels.length > 0 && `labelled ${labels.join(", ")}`,
    is_ephemeral && `${plural(machines, "machine")} linked`,
  ]
    .filter(Boolean)
    .join(" · ");
}

export function LinkCodes() {
  const codes = useRead("list_link_codes", {}, { everyMs: 15 * SECOND_MS }).data?.codes ?? [];
  if (codes.length === 0) return null;
  return (
    <Section title="Link codes">
      <ul className="card rows compact">
        {codes.map((code) => (
          <li key={code.id} className="stack tight">
            <div className="row">
              <strong className="clip">{code.name}</strong>
              <Badge>{code.is_ephemeral ? "ephemeral" : "one-time"}</Badge>
              <span className="grow" />
              <Action
                label={`Revoke ${code.name}`}
                icon={Trash2}
                look="icon"
                submit="Revoke"
                operation="revoke_link_code"
                given={{ link_code: code.id }}
                explanation="No machine can join with it any more. Ephemeral machines that have joined with it are unlinked at once, and their tasks go on elsewhere from their last checkpoints."
                done={`${code.name} is revoked.`}
              />
            </div>
            <p className="muted small">
              {termsOf(code)}
              {code.expires_at !== null && (
                <>
                  {" · expires "}
                  <Time at={code.expires_at} />
                </>
              )}
            </p>
          </li>
        ))}
      </ul>
    </Section>
  );
}
