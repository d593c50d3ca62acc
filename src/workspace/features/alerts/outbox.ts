import type { Output } from "../../../contract/index.ts";
import { DAY_MS, LIMITS, MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import { redact } from "../../../contract/redact.ts";
import { table } from "../../../storage/table.ts";
import { clip, schedule, type Tx } from "../../kernel/index.ts";

export type ChannelView = Output<"set_alert_channel">["channel"];

export interface Channel extends Omit<ChannelView, "origin" | "waiting"> {
  readonly url: string;
  readonly secret: string | null;
  readonly dashboard_url: string;
  /** When its oldest alert is tried next. Null while none waits. */
  readonly due_at: number | null;
  readonly failures: number;
}

export interface Alert {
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

export const channels = table<Channel, "name">("alert_channels", {
  key: ["name"],
  json: ["topics"],
  isCached: true,
});
export const alerts = table<Alert, "seq">("alerts", { key: ["seq"] });

/** A try that has reported nothing by then was cut short by a restart. */
const TRY_LEASE_MS = 30 * SECOND_MS;
const LONGEST_RETRY_MS = 10 * MINUTE_MS;
const STALE_AFTER_MS = DAY_MS;

export function enqueue(
  tx: Tx,
  channel: Channel,
  alert: Pick<Alert, "topic" | "title" | "text" | "path">,
): void {
  const newest = "SELECT seq FROM alerts WHERE channel = ?1 ORDER BY seq DESC LIMIT ?2";
  alerts.remove(
    tx,
    `WHERE channel = ?1 AND seq NOT IN (${newest})`,
    channel.name,
    LIMITS.waiting_alerts - 1,
  );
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
    alerts.remove(tx, "WHERE channel = ? AND at < ?", channel.name, tx.now - STALE_AFTER_MS);
    const alert = alerts.find(tx, "WHERE channel = ? ORDER BY seq", channel.name);
    channels.update(tx, channel, { due_at: alert ? tx.now + TRY_LEASE_MS : null });
    return alert ? { channel, alert } : [];
  });
  wakeForRetries(tx);
  return deliveries;
}

export function settleDelivery(tx: Tx, alert: Alert, error: string | null): void {
  const channel = channels.get(tx, alert.channel);
  if (!channel) return;
  tx.effects.topics.add("workspace");
  if (error === null) {
    alerts.remove(tx, "WHERE id = ?", alert.id);
    channels.update(tx, channel, {
      due_at: tx.now,
      failures: 0,
      last_error: null,
      last_sent_at: tx.now,
    });
    return;
  }
  const due_at = tx.now + Math.min(SECOND_MS * 2 ** channel.failures, LONGEST_RETRY_MS);
  channels.update(tx, channel, {
    due_at,
    failures: channel.failures + 1,
    last_error: clip(error, 300),
  });
  wakeForRetries(tx);
}
