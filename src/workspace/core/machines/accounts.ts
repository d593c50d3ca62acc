import { words } from "../../../contract/words.ts";
import type { Hold } from "../../../contract/holds.ts";
import type { UsageWindow } from "../../../contract/jobs/index.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../contract/limits.ts";
import { phrase } from "../../../contract/phrase.ts";
import type { Profile } from "../../../contract/sync.ts";
import { table } from "../../../storage/table.ts";
import { clockTime, holdSaying, oneLine, record, schedule, type Tx } from "../../kernel/index.ts";
import { getMachine, type Machine } from "./store.ts";

interface Account {
  readonly account: string;
  readonly windows: UsageWindow[];
  readonly limited_until: number | null;
  readonly sampled_at: number;
}

export const accounts = table<Account, "account">("accounts", {
  key: ["account"],
  json: ["windows"],
  isCached: true,
});

interface Logout {
  readonly machine: string;
  readonly profile: string;
  readonly error: string;
  readonly retry_at: number;
}

const logouts = table<Logout, "machine" | "profile">("logouts", {
  key: ["machine", "profile"],
  isCached: true,
});

/** A login made on the machine is noticed by trying again, with no further alert. */
const LOGIN_RETRY_MS = 15 * MINUTE_MS;

export function readAccount(tx: Tx, account: string): Account {
  return (
    accounts.get(tx, account) ?? {
      account,
      windows: [],
      limited_until: null,
      sampled_at: 0,
    }
  );
}

export function recordWindows(tx: Tx, name: string, reported: UsageWindow[]): void {
  if (reported.length === 0) return;
  const account = readAccount(tx, name);
  const others = account.windows.filter(
    (known) => !reported.some((each) => each.name === known.name),
  );
  accounts.put(tx, {
    ...account,
    windows: [...reported, ...others].slice(0, 20),
    sampled_at: tx.now,
  });
}

export function limitAccount(tx: Tx, name: string, until: number | null): void {
  accounts.put(tx, { ...readAccount(tx, name), limited_until: until });
  // A fallback may take queued work now, and the account itself takes it again later.
  tx.touch("accounts_changed");
}

function findLogout(tx: Tx, machine: Machine, profile: Profile): Logout | undefined {
  return logouts.get(tx, machine.id, profile.name);
}

export function noteLogout(tx: Tx, machine: Machine, profile: Profile, cause: string | null): void {
  const error = oneLine(cause ?? "Its login was refused.", 300);
  if (!findLogout(tx, machine, profile)) {
    record(
      tx,
      "profile_logged_out",
      `The agent ${profile.name} on ${machine.name} is logged out or cannot work, so its tasks wait. ${error}`,
    );
  }
  logouts.put(tx, {
    machine: machine.id,
    profile: profile.name,
    error,
    retry_at: tx.now + LOGIN_RETRY_MS,
  });
  tx.touch("accounts_changed");
}

export function noteLogin(tx: Tx, machine: Machine, profile: Profile): void {
  if (!findLogout(tx, machine, profile)) return;
  logouts.remove(tx, "WHERE machine = ? AND profile = ?", machine.id, profile.name);
  tx.touch("accounts_changed");
}

export function forgetLogouts(tx: Tx, machine: Machine): void {
  logouts.remove(tx, "WHERE machine = ?", machine.id);
}

function limitedUntil(tx: Tx, profile: Profile): number {
  return Math.max(readAccount(tx, profile.account).limited_until ?? 0, profile.limited_until ?? 0);
}

/** Why an agent profile cannot be launched on a machine just now. */
export function profileHold(tx: Tx, machine: Machine, profile: Profile): Hold | undefined {
  const logout = findLogout(tx, machine, profile);
  if (logout && logout.retry_at > tx.now) {
    const reason = phrase`The agent ${profile.name} on ${machine.name} is logged out or cannot work: ${logout.error} Mend that there; it is tried again at ${clockTime(tx, logout.retry_at)}, or on \`resume_profile\`.`;
    return holdSaying("logged_out", reason);
  }
  const until = limitedUntil(tx, profile);
  if (until <= tx.now) return undefined;
  return {
    kind: "quota",
    reason: `The account ${profile.account} is at its usage limit until ${clockTime(tx, until)}.`,
  };
}

export function wakeWhenFree(tx: Tx): void {
  const limits = accounts.list(tx, "").map(({ limited_until }) => limited_until ?? 0);
  const logins = logouts.list(tx, "").map(({ retry_at }) => retry_at);
  for (const at of [...limits, ...logins])
    if (at > tx.now) schedule(tx, "accounts_changed", "", at);
}

/** A host knows of limits that its agents met in other workspaces. */
export function wakeWhenMachineIsFree(tx: Tx, id: string): void {
  for (const { limited_until: at } of getMachine(tx, id).report?.profiles ?? []) {
    if (at !== null && at > tx.now) schedule(tx, "machine", id, at);
  }
  tx.touch("accounts_changed");
}

export function warnOfUsage(tx: Tx): string[] {
  return accounts
    .list(tx, "")
    .flatMap(({ account, windows, sampled_at }) =>
      windows
        .filter((window) => isRunningOut(window, sampled_at, tx.now))
        .map(
          ({ name, used }) =>
            `The account ${account} has used ${Math.round(used * 100)}% of its ${words(name)} window, and is on course to run out.`,
        ),
    );
}

const DURATIONS_MS: Record<string, number> = { five_hour: 5 * HOUR_MS, seven_day: 7 * DAY_MS };

const NEAR_CAP = 0.9;

const STALE_MS = 30 * MINUTE_MS;

/** Whether a window, at the pace it has been used so far, is spent before it resets. */
function isRunningOut(
  { name, used, resets_at, duration_ms }: UsageWindow,
  sampledAt: number,
  now: number,
): boolean {
  if (resets_at !== null && resets_at <= now) return false;
  if (used >= NEAR_CAP && now - sampledAt > STALE_MS)
    return resets_at !== null || now - sampledAt < DAY_MS;

  const durationMs = duration_ms ?? DURATIONS_MS[name];
  if (resets_at === null || durationMs === undefined) return false;
  // Early in a window one launch would look like a trend, so a fifth of it is taken to have passed.
  const elapsed = Math.max(0.2, 1 - (resets_at - now) / durationMs);
  return used / elapsed > 1;
}
