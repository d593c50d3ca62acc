import { Plus } from "lucide-react";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

type Channel = Output<"list_alert_channels">["channels"][number];

const KINDS = { ntfy: "ntfy", slack: "Slack", webhook: "Signed webhook" };
const TOPICS: Record<Channel["topics"][number], string> = {
  ask: "Something needs me",
  base_red: "A base branch is red",
  logged_out: "An agent is logged out",
  bound: "A bound is reached",
  outside_merge: "A merge went past the gates",
  digest: "The morning's digest",
};

const ADDRESS = { name: "url", label: "Address", isSecret: true } as const;
const SECRET = {
  name: "secret",
  label: "Secret",
  type: "password",
  hint: "A webhook's signing key, or ntfy's access token.",
  isSecret: true,
} as const;
const SENDS = { name: "topics", label: "Tell me when", choices: TOPICS, isRequired: true } as const;
const LINKS = {
  name: "dashboard_url",
  label: "Links lead to",
  placeholder: location.origin,
  emptyMeans: location.origin,
} as const;

function AddChannel() {
  return (
    <Action
      label="Add a channel"
      icon={Plus}
      look="quiet"
      submit="Add"
      operation="set_alert_channel"
      given={{ is_new: true }}
      fields={[
        { name: "kind", label: "Kind", choices: KINDS, half: true },
        { name: "name", label: "Name", placeholder: "Its kind", emptyMeans: "", half: true },
        { ...ADDRESS, placeholder: "https://" },
        SECRET,
        { ...SENDS, initial: Object.keys(TOPICS), place: "rare" },
        { ...LINKS, place: "rare" },
      ]}
      send={(input) => call("set_alert_channel", { ...input, name: input.name || input.kind })}
      done={({ channel }) => `Alerts go to ${channel.name}.`}
    />
  );
}

function channelActions(channel: Channel): MenuActions {
  const { name, kind, origin, has_secret } = channel;
  return [
    {
      label: "Edit",
      submit: "Save",
      operation: "update_alert_channel",
      given: { name },
      current: channel,
      fields: [
        { ...ADDRESS, placeholder: `${origin}/…, as it is` },
        { ...SECRET, placeholder: has_secret ? "As it is" : "None" },
        has_secret &&
          kind !== "webhook" && { name: "$forget", label: "Forget the secret", control: "flag" },
        SENDS,
        LINKS,
      ],
      send: (input, typed) =>
        call("update_alert_channel", typed("$forget") ? { secret: null, ...input } : input),
      done: `${name} is saved.`,
    },
    {
      label: "Remove",
      operation: "remove_alert_channel",
      given: { name },
      explanation: `No more alerts go to ${name}, and those that wait are discarded.`,
      done: `${name} is removed.`,
    },
  ];
}

function ChannelRow({ channel }: { channel: Channel }) {
  const { name, kind, origin, waiting, last_error, last_sent_at } = channel;
  return (
    <li className="row">
      <div className="grow">
        <strong>{name}</strong>
        <div className="muted small">
          {KINDS[kind]} · {origin}{" "}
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
      <Action
        label="Test"
        operation="test_alert_channel"
        given={{ name }}
        done={`A test alert is on its way to ${name}.`}
      />
      <ActionMenu label={`Controls for ${name}`} actions={channelActions(channel)} />
    </li>
  );
}

export function Alerts() {
  const channels = useRead("list_alert_channels", {}).data?.channels ?? [];
  return (
    <Section title="Alerts" action={<AddChannel />}>
      <ul className="card rows">
        {channels.length === 0 && (
          <li className="muted">
            Hear of asks, a red base, a logged-out agent and the morning's digest on your phone, by
            ntfy, Slack or a webhook.
          </li>
        )}
        {channels.map((channel) => (
          <ChannelRow key={channel.name} channel={channel} />
        ))}
      </ul>
    </Section>
  );
}
