import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { words } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { Action } from "../acting/action.tsx";
import { Form } from "../acting/form.tsx";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Badge, CopyLine, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { ROLES_WITHIN } from "../data/precomputed.ts";
import { signedIn } from "../data/signed-in.ts";

type Token = Output<"list_tokens">["tokens"][number];

function warningOf({ is_first, is_yours }: Token): string {
  return [
    "It stops working at once, with every browser that it signed in.",
    is_yours && "That includes this one: you will be signed out.",
    is_first &&
      "The sluice command uses this token on the machine that made the workspace. It will be refused there until you sign it in with another.",
  ]
    .filter(Boolean)
    .join(" ");
}

function NewToken() {
  const { role } = signedIn().me;
  const [token, setToken] = useState<string>();

  if (token)
    return (
      <>
        <p>Copy it now. It is not shown again.</p>
        <CopyLine text={token} />
      </>
    );
  return (
    <Form
      submit="Make token"
      operation="create_token"
      fields={[
        { name: "name", label: "Who or what it is for" },
        {
          name: "role",
          label: "Role",
          choices: ROLES_WITHIN[role],
          initial: role === "owner" ? "member" : role,
          half: true,
        },
        {
          name: "expires_in_days",
          label: "Expires after, in days",
          placeholder: "Never",
          half: true,
        },
      ]}
      done={null}
      after={(made) => setToken(made.token)}
    />
  );
}

export function Tokens() {
  const tokens = useRead("list_tokens", {}, { everyMs: 60 * SECOND_MS }).data?.tokens ?? [];
  const add = (
    <Opens label="New token" icon={Plus} look="quiet" operation="create_token">
      {(close) => (
        <Dialog title="New token" onClose={close}>
          <NewToken />
        </Dialog>
      )}
    </Opens>
  );
  return (
    <Section title="Tokens" action={add}>
      <ul className="card rows compact">
        {tokens.map((token) => (
          <li key={token.id} className="row">
            <strong className="clip">{token.name}</strong>
            <Badge>{words(token.role)}</Badge>
            {token.person !== null && !token.name.startsWith(token.person) && (
              <span className="clip muted">{token.person}</span>
            )}
            {token.is_first && <Badge tone="accent">command line</Badge>}
            <span className="grow" />
            {token.last_used_at !== null && <Time at={token.last_used_at} />}
            <Action
              label={`Revoke ${token.name}`}
              icon={Trash2}
              look="icon"
              submit="Revoke"
              operation="revoke_token"
              given={{ token: token.id }}
              explanation={warningOf(token)}
              done={`${token.name} is revoked.`}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
