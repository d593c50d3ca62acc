import { backoffMs } from "../../../contract/backoff.ts";
import type { Output } from "../../../contract/index.ts";
import { DAY_MS, HOUR_MS, LIMITS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import { redact } from "../../../contract/redact.ts";
import { table } from "../../../storage/table.ts";
import { clip, schedule, type Tx } from "../../kernel/index.ts";

export type ChannelView = Output<"set_alert_channel">["channel"];

export interface Channel extends Omit<ChannelView, "origin" | "waiting" | "has_secret"> {
  /** Whose alerts it gets. With nobody, it gets all. */
  readonly person: string | null;
  readonly url: string;
  readonly secret: string | null;
  /** When its oldest alert is tried next. Null while none waits. */
  readonly due_at: number | null;
  readonly failures: number;
}

interface Alert {
  readonly seq: number;
  readonly id: string;
  readonly channel: string;
  readonly topic: ChannelView["topics"][number] | "test";
  readonly title: string;
  readonly text: string;
  /** The dashboard's page that settles it. */
  readonly path: string;
  readonly at: number;
}

/** One try at sending an alert, which the object's shell makes after the commit. */
export interface Delivery {
  readonly channel: Channel;
  readonly alert: Alert;
}

export interface DeliveryFailure {
  readonly reason: string;
  readonly isRateLimited?: boolean;
  /** How long the receiver asked to be left alone. */
  readonly retryAfterMs?: number;
}

export const channels = table<Channel, "name">("alert_channels", {
  key: ["name"],
  json: ["topics"],
  isCached: true,
});
export const alerts = table<Alert, "seq">("alerts", { key: ["seq"] });

/** A try that has reported nothing by then was cut short by a restart. */
const TRY_LEASE_MS = 30 * SECOND_MS;
const RETRY = { firstMs: SECOND_MS, longestMs: 10 * MINUTE_MS };
/** ntfy bans an address that goes on sending after a 429, and its daily quota lasts for hours. */
const RATE_LIMITED_RETRY = { firstMs: MINUTE_MS, longestMs: HOUR_MS };
/** So that one absurd `Retry-After` cannot silence a channel for good. */
const LONGEST_REQUESTED_WAIT_MS = DAY_MS;

/** A full queue gives up its two oldest alerts for one that says so. */
function makeRoom(tx: Tx, channel: Channel): void {
  if (alerts.count(tx, "WHERE channel = ?", channel.name) < LIMITS.waiting_alerts) return;
  const [oldest, next] = alerts.list(tx, "WHERE channel = ? ORDER BY seq LIMIT 2", channel.name);
  if (!oldest || !next) return;
  alerts.remove(tx, "WHERE seq = ?", oldest.seq);
  alerts.update(tx, next, {
    id: tx.newId(),
    title: "Sluice could not reach you",
    text: `More than ${LIMITS.waiting_alerts} alerts waited, so the oldest were dropped. The dashboard shows all that still needs you.`,
    path: "/",
  });
}

export function enqueue(
  tx: Tx,
  channel: Channel,
  alert: Pick<Alert, "topic" | "title" | "text" | "path">,
): void {
  makeRoom(tx, channel);
  alerts.append(tx, {
    ...alert,
    text: redact(alert.text),
    id: tx.newId(),
    channel: channel.name,
    at: tx.now,
  });
  if (channel.due_at === null) channels.update(tx, channel, { due_at: tx.now });
}

/** Read from memory, so that every turn of the object can ask. */
export function listDueChannels(db: Pick<Tx, "sql">, now: number): Channel[] {
  return channels.list(db, "").filter(({ due_at }) => due_at !== null && due_at <= now);
}

/** The timer only wakes the object, whose shell then finds what is due. */
export function wakeForRetries(tx: Tx): void {
  for (const { due_at } of channels.list(tx, "")) {
    if (due_at !== null && due_at > tx.now) schedule(tx, "alerts", "", due_at);
  }
}

/** Each channel gets its alerts one at a time, in order. */
export function claimDeliveries(tx: Tx): Delivery[] {
  const deliveries = listDueChannels(tx, tx.now).flatMap((channel) => {
    const alert = alerts.find(tx, "WHERE channel = ? ORDER BY seq", channel.name);
    channels.update(tx, channel, { due_at: alert ? tx.now + TRY_LEASE_MS : null });
    return alert ? { channel, alert } : [];
  });
  wakeForRetries(tx);
  return deliveries;
}

function waitMsAfter({ isRateLimited, retryAfterMs }: DeliveryFailure, failures: number): number {
  const pace = isRateLimited && retryAfterMs === undefined ? RATE_LIMITED_RETRY : RETRY;

  return Math.max(
    backoffMs(failures + 1, pace),
    Math.min(retryAfterMs ?? 0, LONGEST_REQUESTED_WAIT_MS),
  );
}

/** A failure holds the whole channel: the alerts behind this one wait too. */
export function settleDelivery(tx: Tx, alert: Alert, failure: DeliveryFailure | null): void {
  const channel = channels.get(tx, alert.channel);
  if (!channel) return;
  tx.effects.topics.add("workspace");
  if (failure === null) {
    alerts.remove(tx, "WHERE id = ?", alert.id);
    channels.update(tx, channel, {
      due_at: alerts.find(tx, "WHERE channel = ?", channel.name) ? tx.now : null,
      failures: 0,
      last_error: null,
      last_sent_at: tx.now,
    });
    return;
  }
  channels.update(tx, channel, {
    due_at: tx.now + waitMsAfter(failure, channel.failures),
    failures: channel.failures + 1,
    last_error: clip(failure.reason, 300),
  });
  wakeForRetries(tx);
}
