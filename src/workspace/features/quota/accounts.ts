import type { UsageWindow } from "../../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/machines.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { Profile } from "../../../contract/sync.ts";
import { table } from "../../../storage/table.ts";
import {
  describeMachine,
  findProfile,
  getMachine,
  type Machine,
  machineTarget,
} from "../../core/machines/index.ts";
import {
  clockTime,
  type Hold,
  handler,
  oneLine,
  record,
  schedule,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { isRunningOut } from "./delay.ts";

interface Account {
  readonly account: string;
  readonly windows: UsageWindow[];
  readonly limited_until: number | null;
  readonly sampled_at: number;
}

const accounts = table<Account, "account">("accounts", {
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
  tx.touch("everything");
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
  tx.touch("everything");
}

export function noteLogin(tx: Tx, machine: Machine, profile: Profile): void {
  if (!findLogout(tx, machine, profile)) return;
  logouts.remove(tx, "WHERE machine = ? AND profile = ?", machine.id, profile.name);
  tx.touch("everything");
}

function limitedUntil(tx: Tx, profile: Profile): number {
  return Math.max(readAccount(tx, profile.account).limited_until ?? 0, profile.limited_until ?? 0);
}

export function accountHolds(
  tx: Tx,
  { machine, profile }: { machine: Machine; profile: Profile },
): Hold | undefined {
  const logout = findLogout(tx, machine, profile);
  if (logout && logout.retry_at > tx.now) {
    const reason = `The agent ${profile.name} on ${machine.name} is logged out or cannot work: ${logout.error} Mend that there; it is tried again at ${clockTime(tx, logout.retry_at)}, or on \`resume_profile\`.`;
    return { kind: "logged_out", reason };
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
  for (const at of [...limits, ...logins]) if (at > tx.now) schedule(tx, "everything", "", at);
}

/** A host knows of limits that its agents met in other workspaces. */
export function wakeWhenMachineIsFree(tx: Tx, id: string): void {
  for (const { limited_until: at } of getMachine(tx, id).report?.profiles ?? []) {
    if (at !== null && at > tx.now) schedule(tx, "machine", id, at);
  }
  tx.touch("everything");
}

export function warnOfUsage(tx: Tx): string[] {
  return accounts
    .list(tx, "")
    .flatMap(({ account, windows, sampled_at }) =>
      windows
        .filter((window) => isRunningOut(window, sampled_at, tx.now))
        .map(
          ({ name, used }) =>
            `The account ${account} has used ${Math.round(used * 100)}% of its ${name} window, and is on course to run out.`,
        ),
    );
}

const list = handler(operations.listAccounts, {
  target: wholeWorkspace,
  run: (tx) => ({
    accounts: accounts.list(tx, "ORDER BY account").map((each) => ({
      ...each,
      limited_until: (each.limited_until ?? 0) > tx.now ? each.limited_until : null,
    })),
  }),
});

const resume = handler(operations.resumeProfile, {
  target: machineTarget,
  run(tx, machine, input) {
    const profile = findProfile(machine, input.profile);
    if (!profile)
      throw new Refusal(
        "not_found",
        `${machine.name} has no profile ${input.profile}. \`list_machines\` shows its profiles.`,
      );
    noteLogin(tx, machine, profile);
    limitAccount(tx, profile.account, null);
    return { machine: describeMachine(tx, machine) };
  },
});

export const accountHandlers = [list, resume];
