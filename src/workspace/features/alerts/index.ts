import type { EventType } from "../../../contract/events.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { type Ask, asks } from "../../core/asks/index.ts";
import {
  answersOpenTo,
  asSomeone,
  isApprovedUnseen,
  projectOfWork,
} from "../../core/work/index.ts";
import {
  callerOf,
  checkLimit,
  findPerson,
  handler,
  hasRight,
  invalid,
  isInSight,
  notFound,
  OK,
  type Person,
  record,
  type Recorded,
  type Target,
  type Tx,
  withinSight,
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

/** A person is told of what they can act on. */
function concerns(tx: Tx, person: Person, event: Recorded, ask: Ask | undefined): boolean {
  if (ask) return answersOpenTo(tx, asSomeone(person), ask).includes("approve");
  if (event.type === "digest") return person.projects === null;
  const project = projectOfWork(tx, event);
  const isMaintained = project !== null && isInSight(person.projects, project);
  return person.role === "owner" || (person.role === "maintainer" && isMaintained);
}

export function alertOf(tx: Tx, event: Recorded): void {
  const { type, task, text } = event;
  const occasion = OCCASIONS[type];
  if (!occasion) return;
  const path = task !== null && occasion.topic !== "logged_out" ? `/tasks/${task}` : occasion.path;
  const ask = event.ask === undefined ? undefined : asks.get(tx, event.ask);
  if (ask && isApprovedUnseen(tx, ask)) return;
  for (const channel of channels.list(tx, "")) {
    const person = findPerson(tx, channel.person);
    if (channel.topics.includes(occasion.topic) && (!person || concerns(tx, person, event, ask)))
      enqueue(tx, channel, { ...occasion, text, path });
  }
}

/** Each person names their channels as they like, so the stored name begins with their id. */
function storedName(tx: Tx, name: string): string {
  const { person } = callerOf(tx);
  return person === undefined ? name : `${person}/${name}`;
}

function shownName({ name, person }: Channel): string {
  return person === null ? name : name.slice(person.length + 1);
}

/** The caller's own, and for an owner those of the whole workspace too. */
function listOwnChannels(tx: Tx): Channel[] {
  const { person } = callerOf(tx);
  return channels
    .list(tx, "ORDER BY person IS NULL, name")
    .filter((each) => (each.person === null ? hasRight(tx, "administer") : each.person === person));
}

function findChannel(tx: Tx, name: string): Channel | undefined {
  return listOwnChannels(tx).find((each) => shownName(each) === name);
}

function removeChannel(tx: Tx, { name }: Channel): void {
  alerts.remove(tx, "WHERE channel = ?", name);
  channels.delete(tx, { name });
}

export function removeChannelsOf(tx: Tx, person: string): void {
  for (const channel of channels.list(tx, "WHERE person = ?", person)) removeChannel(tx, channel);
}

function describe(tx: Tx, channel: Channel): ChannelView {
  const { name, kind, url, secret, topics, dashboard_url, last_error, last_sent_at } = channel;
  const waiting = alerts.count(tx, "WHERE channel = ?", name);
  return {
    name: shownName(channel),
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
  const channel = findChannel(tx, name);
  if (channel) return { value: channel, heedsSight: true };
  throw notFound(
    phrase`There is no alert channel of that name. \`list_alert_channels\` shows them.`,
  );
}

function save(tx: Tx, channel: Channel): { channel: ChannelView } {
  const { kind, url, secret, dashboard_url } = channel;
  // The server makes the request, and may be able to reach plain services that only an owner should.
  if (!hasRight(tx, "administer") && !/^https:/i.test(url))
    throw invalid(phrase`\`url\` must begin with https, unless an owner sets it.`);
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
  record(tx, "settings_changed", `Alerts go to ${shownName(channel)}, at ${originOf(url)}.`);
  return { channel: describe(tx, saved) };
}

/** What waited for a wrong address or secret goes to the mended one at once. */
function untried(tx: Tx): Pick<Channel, "due_at" | "failures" | "last_error"> {
  return { due_at: tx.now, failures: 0, last_error: null };
}

const set = handler(operations.setAlertChannel, {
  target: withinSight,
  run(tx, _, { name, kind, url, secret = null, topics, dashboard_url, is_new }) {
    const earlier = findChannel(tx, name);
    if (is_new && earlier) {
      throw new Refusal(
        "name_taken",
        phrase`There is an alert channel named ${name} already. Choose another \`name\`, or change that channel.`,
      );
    }
    checkLimit("alert_channels", listOwnChannels(tx).length - (earlier ? 1 : 0), "Remove one.");
    return save(tx, {
      name: earlier?.name ?? storedName(tx, name),
      person: earlier ? earlier.person : (callerOf(tx).person ?? null),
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
  run(tx, channel, { name: _, ...changes }) {
    const changed = { ...channel, ...changes };
    const isRedirected = changed.url !== channel.url || changed.secret !== channel.secret;
    return save(tx, { ...changed, ...(isRedirected && untried(tx)) });
  },
});

const list = handler(operations.listAlertChannels, {
  target: withinSight,
  run: (tx) => ({ channels: listOwnChannels(tx).map((channel) => describe(tx, channel)) }),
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
  run(tx, channel) {
    removeChannel(tx, channel);
    record(tx, "settings_changed", `Alerts no longer go to ${shownName(channel)}.`);
    return OK;
  },
});

export const alertHandlers = [set, update, list, test, remove];
