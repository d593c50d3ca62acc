import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { argument, command, flag, list, oneOf, option, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { orStdin, readSecret } from "../terminal/input.ts";
import { lines, table } from "../terminal/layout.ts";
import { dim, MARK, red } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const CHANNEL = argument(text, "the channel's name");

function channelTable({ channels }: Output<"list_alert_channels">): string {
  const rows = channels.map(({ name, kind, origin, waiting, last_error, last_sent_at }) => [
    name,
    kind,
    dim(origin),
    dim(last_sent_at === null ? "nothing sent" : `sent ${relativeTime(last_sent_at)}`),
    last_error === null ? "" : red(`${waiting} waiting: ${last_error}`),
  ]);
  return table(rows) || "No alert channels.";
}

export const alert = {
  name: "alert",
  summary: "Send what needs you to ntfy, Slack or a webhook",
  commands: [
    command({
      name: "list",
      summary: "List the channels",
      parameters: {},
      run: () => act("list_alert_channels", {}, channelTable),
    }),
    command({
      name: "add",
      summary: "Add or replace a channel",
      parameters: {
        kind: argument(oneOf("ntfy", "slack", "webhook"), "its kind"),
        url: argument(text, "its address, or - for stdin"),
        name: option(text, "name", "its name (default: its kind)"),
        secret: flag("read a webhook's signing key, or ntfy's token, from the terminal or stdin"),
        topic: list(
          oneOf("ask", "base_red", "logged_out", "bound", "outside_merge", "digest"),
          "topic",
          "what it gets",
        ),
        dashboard_url: option(text, "url", "where its links lead"),
      },
      async run({ name, url, secret, topic, ...rest }) {
        const input = {
          ...rest,
          name: name ?? rest.kind,
          url: (await orStdin(url)).trim(),
          secret: secret && (await readSecret("Secret: ")),
          topics: topic,
        };
        const { channels } = await call("list_alert_channels", {});
        const earlier = channels.find((each) => each.name === input.name);
        await act("set_alert_channel", input, ({ channel }) =>
          lines(
            channelTable({ channels: [channel] }),
            earlier &&
              `${MARK.warning} It replaced the channel of that name, at ${earlier.origin}. To have both, give each its own --name.`,
          ),
        );
      },
    }),
    command({
      name: "test",
      summary: "Send a test alert",
      parameters: { name: CHANNEL },
      run: (input) =>
        act("test_alert_channel", input, () =>
          done('Queued. "sluice alert" shows whether it arrived.'),
        ),
    }),
    command({
      name: "remove",
      summary: "Remove a channel",
      parameters: { name: CHANNEL },
      run: (input) => act("remove_alert_channel", input, () => done("Removed.")),
    }),
  ],
};
