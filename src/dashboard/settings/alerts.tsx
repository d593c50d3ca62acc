import { Plus, Trash2 } from "lucide-react";
import { Action, FormButton } from "../components/dialog.tsx";
import { SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

function addChannel(values: Values): Promise<unknown> {
  const kind = values.choice("kind", ["ntfy", "slack", "webhook"]);
  return call("set_alert_channel", {
    kind,
    name: values.optional("name") ?? kind,
    url: values.text("url"),
    secret: values.optional("secret"),
  });
}

export function Alerts() {
  const channels = useRead("list_alert_channels", {}).data?.channels ?? [];
  const add = (
    <FormButton label="Add a channel" icon={Plus} look="quiet" submit="Add" onSubmit={addChannel}>
      <SelectField
        name="kind"
        label="Kind"
        choices={{ ntfy: "ntfy", slack: "Slack", webhook: "Signed webhook" }}
        half
      />
      <TextField name="name" label="Name" half />
      <TextField name="url" label="Address" placeholder="https://" required />
      <TextField
        name="secret"
        label="Secret"
        type="password"
        hint="A webhook's signing key, or ntfy's access token."
      />
    </FormButton>
  );
  return (
    <Section title="Alerts" action={add}>
      <ul className="card rows">
        {channels.length === 0 && (
          <li className="muted">
            Hear of asks, a red base, a logged-out agent and the morning's digest on your phone, by
            ntfy, Slack or a webhook.
          </li>
        )}
        {channels.map(({ name, kind, origin, waiting, last_error, last_sent_at }) => (
          <li key={name} className="row">
            <div className="grow">
              <strong>{name}</strong>
              <div className="muted small">
                {kind} · {origin}{" "}
                {last_sent_at !== null && (
                  <>
                    · sent <Time at={last_sent_at} />
                  </>
                )}
              </div>
              {last_error && (
                <div className="toned small" data-tone="bad">
                  {waiting} waiting: {last_error}
                </div>
              )}
            </div>
            <Action label="Test" run={() => call("test_alert_channel", { name })} />
            <Action
              label={`Remove ${name}`}
              icon={Trash2}
              look="icon"
              run={() => call("remove_alert_channel", { name })}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
