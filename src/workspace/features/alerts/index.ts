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
  { name, kind, url, secret, topics, dashboard_url, last_error, last_sent_at }: Channel,
): ChannelView {
  const waiting = alerts.count(tx, "WHERE channel = ?", name);
  return {
    name,
    kind,
    origin: originOf(url),
    topics,
    dashboard_url,
    has_secret: secret !== null,
    waiting,
    last_error,
    last_sent_at,
  };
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

function save(tx: Tx, channel: Channel): { channel: ChannelView } {
  const { name, kind, url, secret, dashboard_url } = channel;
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
  const saved = channels.put(tx, { ...channel, dashboard_url: dashboard_url.replace(/\/+$/, "") });
  record(tx, "settings_changed", `Alerts go to ${name}, at ${originOf(url)}.`);
  return { channel: describe(tx, saved) };
}

/** What waited for a wrong address or secret goes to the mended one at once. */
function untried(tx: Tx): Pick<Channel, "due_at" | "failures" | "last_error"> {
  return { due_at: tx.now, failures: 0, last_error: null };
}

const set = handler(operations.setAlertChannel, {
  target: wholeWorkspace,
  run(tx, _, { name, kind, url, secret = null, topics, dashboard_url, is_new }) {
    if (is_new && channels.get(tx, name)) {
      throw new Refusal(
        "name_taken",
        phrase`There is an alert channel named ${name} already. Choose another \`name\`, or change that channel.`,
      );
    }
    checkLimit("alert_channels", channels.count(tx, "WHERE name != ?", name), "Remove one.");
    return save(tx, {
      name,
      kind,
      url,
      secret,
      topics: topics ?? Object.values(OCCASIONS).map(({ topic }) => topic),
      dashboard_url: dashboard_url ?? callerOf(tx).origin,
      last_sent_at: null,
      ...untried(tx),
    });
  },
});

const update = handler(operations.updateAlertChannel, {
  target: channelTarget,
  run(tx, channel, changes) {
    const changed = { ...channel, ...changes };
    const isRedirected = changed.url !== channel.url || changed.secret !== channel.secret;
    return save(tx, { ...changed, ...(isRedirected && untried(tx)) });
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

export const alertHandlers = [set, update, list, test, remove];
