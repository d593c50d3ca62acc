import { Cron } from "croner";
import { readSettings } from "./settings.ts";
import { assertFound, type Tx } from "./tx.ts";

function formatIn(timeZone: string, options: Intl.DateTimeFormatOptions): (at: number) => string {
  // Swedish writes dates and times in the ISO order.
  const formatter = new Intl.DateTimeFormat("sv-SE", { timeZone, ...options });
  return (at) => formatter.format(at);
}

/** Names the calendar day of a time, as `dayOf` would in that zone. */
export function daysIn(timeZone: string): (at: number) => string {
  return formatIn(timeZone, { dateStyle: "short" });
}

/** The owner's calendar day, as 2026-12-25. */
export function dayOf(tx: Tx, at: number): string {
  return daysIn(readSettings(tx).time_zone)(at);
}

/** A time for a person: 14:02, with the date unless it is today. */
export function clockTime(tx: Tx, at: number, { withDay = false } = {}): string {
  const time = formatIn(readSettings(tx).time_zone, { timeStyle: "short" })(at);
  const day = dayOf(tx, at);
  return !withDay && day === dayOf(tx, tx.now) ? time : `${day} ${time}`;
}

/** The first time after `from` that the owner's clock shows this. */
export function nextTimeOfDay(tx: Tx, hour: number, minute: number, from: number = tx.now): number {
  const daily = new Cron(`${minute} ${hour} * * *`, { timezone: readSettings(tx).time_zone });
  return assertFound(daily.nextRun(new Date(from)), "a daily time to come again").getTime();
}
