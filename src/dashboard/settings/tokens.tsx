import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { words } from "../../client/format.ts";
import { Dialog, FormButton, Opens } from "../components/dialog.tsx";
import { SelectField, TextField } from "../components/fields.tsx";
import { Form, type Values } from "../components/form.tsx";
import { Badge, CopyLine, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

const ROLES = ["member", "viewer", "owner", "client", "trusted_client"] as const;

function NewToken() {
  const [token, setToken] = useState<string>();
  async function create(values: Values): Promise<void> {
    const input = {
      name: values.text("name"),
      role: values.choice("role", ROLES),
      expires_in_days: values.number("days"),
    };
    setToken((await call("create_token", input)).token);
  }
  if (token)
    return (
      <>
        <p>Copy it now. It is not shown again.</p>
        <CopyLine text={token} />
      </>
    );
  return (
    <Form submit="Make token" onSubmit={create}>
      <TextField name="name" label="Who or what it is for" required />
      <SelectField name="role" label="Role" choices={ROLES} half />
      <TextField
        name="days"
        label="Expires after, in days"
        type="number"
        placeholder="Never"
        half
      />
    </Form>
  );
}

export function Tokens() {
  const tokens = useRead("list_tokens", {}).data?.tokens ?? [];
  const add = (
    <Opens label="New token" icon={Plus} look="quiet">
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
        {tokens.map(({ id, name, role, last_used_at }) => (
          <li key={id} className="row">
            <strong className="clip">{name}</strong>
            <Badge>{words(role)}</Badge>
            <span className="grow" />
            {last_used_at !== null && <Time at={last_used_at} />}
            <FormButton
              label={`Revoke ${name}`}
              icon={Trash2}
              look="icon"
              submit="Revoke"
              isDangerous
              onSubmit={() => call("revoke_token", { token: id })}
            >
              <p className="field muted">
                It stops working at once, with every browser that it signed in.
              </p>
            </FormButton>
          </li>
        ))}
      </ul>
    </Section>
  );
}
