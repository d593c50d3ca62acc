import type { Event, EventType } from "../../../contract/events.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import {
  callerOf,
  checkLimit,
  handler,
  notFound,
  OK,
  readSettings,
  record,
  type Target,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { alerts, type Channel, type ChannelView, channels, enqueue } from "./outbox.ts";

export * from "./outbox.ts";

interface Occasion {
  readonly topic: ChannelView["topics"][number];
  readonly title: string;
  readonly path: string;
}

const OCCASIONS: Partial<Record<EventType, Occasion>> = {
  ask_raised: { topic: "ask", title: "Sluice needs you", path: "/" },
  base_red: { topic: "base_red", title: "A base branch is red", path: "/train" },
  profile_logged_out: { topic: "logged_out", title: "An agent is logged out", path: "/" },
  bound_reached: { topic: "bound", title: "A bound was reached", path: "/settings" },
  merged_outside_gates: {
    topic: "outside_merge",
    title: "Merged outside the gates",
    path: "/train",
  },
  digest: { topic: "digest", title: "Your Sluice digest", path: "/" },
};

export function alertOf(tx: Tx, { type, task, text }: Event): void {
  const occasion = OCCASIONS[type];
  if (!occasion) return;
  const path = task !== null && occasion.topic !== "logged_out" ? `/tasks/${task}` : occasion.path;
  const isAnsweredAlready = type === "ask_raised" && readSettings(tx).no_approvals;
  for (const channel of isAnsweredAlready ? [] : channels.list(tx, "")) {
    if (channel.topics.includes(occasion.topic)) enqueue(tx, channel, { ...occasion, text, path });
  }
}

function describe(
  tx: Tx,
  { name, kind, url, topics, last_error, last_sent_at }: Channel,
): ChannelView {
  const waiting = alerts.count(tx, "WHERE channel = ?", name);
  return { name, kind, origin: originOf(url), topics, waiting, last_error, last_sent_at };
}

function originOf(url: string): string {
  return /^\w+:\/*[^/?#\\]*/.exec(url)?.[0] ?? "";
}

function channelTarget(tx: Tx, { name }: { name: string }): Target<Channel> {
  const channel = channels.get(tx, name);
  if (channel) return { value: channel };
  throw notFound(
    phrase`There is no alert channel of that name. \`list_alert_channels\` shows them.`,
  );
}

const set = handler(operations.setAlertChannel, {
  target: wholeWorkspace,
  run(tx, _, { name, kind, url, secret = null, topics, dashboard_url }) {
    if (originOf(url).includes("@")) {
      throw new Refusal(
        "invalid_input",
        phrase`\`url\` must hold no user or password. Give a token as \`secret\`.`,
      );
    }
    if (kind === "webhook" && secret === null) {
      throw new Refusal(
        "invalid_input",
        phrase`A webhook needs a \`secret\`, with which its alerts are signed.`,
      );
    }
    checkLimit("alert_channels", channels.count(tx, "WHERE name != ?", name), "Remove one.");
    const channel = channels.put(tx, {
      name,
      kind,
      url,
      secret,
      topics: topics ?? Object.values(OCCASIONS).map(({ topic }) => topic),
      dashboard_url: (dashboard_url ?? callerOf(tx).origin).replace(/\/+$/, ""),
      // What waited for a wrong address goes to the mended one at once.
      due_at: tx.now,
      failures: 0,
      last_error: null,
      last_sent_at: null,
    });
    record(tx, "settings_changed", `Alerts go to ${name}, at ${originOf(url)}.`);
    return { channel: describe(tx, channel) };
  },
});

const list = handler(operations.listAlertChannels, {
  target: wholeWorkspace,
  run: (tx) => ({ channels: channels.list(tx, "").map((channel) => describe(tx, channel)) }),
});

const test = handler(operations.testAlertChannel, {
  target: channelTarget,
  run(tx, channel) {
    enqueue(tx, channel, {
      topic: "test",
      title: "A test from Sluice",
      text: "Alerts reach this channel.",
      path: "/settings",
    });
    return OK;
  },
});

const remove = handler(operations.removeAlertChannel, {
  target: channelTarget,
  run(tx, { name }) {
    alerts.remove(tx, "WHERE channel = ?", name);
    channels.delete(tx, { name });
    record(tx, "settings_changed", `Alerts no longer go to ${name}.`);
    return OK;
  },
});

export const alertHandlers = [set, list, test, remove];
