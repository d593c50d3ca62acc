import { spawnSync } from "node:child_process";
import { isInside, realPathOf } from "../disk/files.ts";
import { withDescendants } from "./descendants.ts";
import type { ListedProcess, Platform } from "./platform.ts";

const LAUNCHD = 1;
const COLUMNS = ["pid", "ppid", "pgid", "stat", "tty", "lstart", "command"];
const ROW = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\S+) +(\w{3} \w{3} +\d+ [\d:]{8} \d{4}) +(.*)$/gm;
/** Hundreds of these are children of launchd, and asking for all their folders is slow. */
const SYSTEM_DAEMON = /^\/(System|Library|Applications|usr\/(libexec|sbin))\//;

/** Runs a program, and gives what it printed. */
type Ask = (program: string, args: readonly string[]) => string;

export function createMacos(ask: Ask = askSystem): Platform {
  let bootId: string | undefined;
  return {
    findProcess(pid) {
      bootId ??= ask("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"]).trim();
      const [row] = readRows(ask, ["-p", String(pid)]);
      return row && { started: `${bootId} ${row.startedAt}`, hasExited: row.hasExited };
    },
    listProcesses: () => withGroupEnvironments(listRunning(ask)),
    findHiddenOrphans(folders, isMarked, since) {
      const sinceAt = Number(since?.split(" ")[1] ?? 0);
      const rows = listRunning(ask);
      const orphans = rows.filter(
        (row) =>
          isHiddenOrphan(row) && row.startedAt >= sinceAt && isVouchedFor(row, rows, isMarked),
      );
      const ours = folders.map(realPathOf);
      return readFolders(ask, orphans)
        .filter(({ folder }) => ours.some((parent) => isInside(parent, folder)))
        .map(({ pid }) => pid);
    },
    // `-i` holds off idle sleep. `-s` also keeps a Mac on mains power up after it woke by itself.
    keepAwake: ["caffeinate", "-i", "-s"],
    knowsFreeMemory: false,
    copyFlags: ["-RPpc"],
    hasLibraryFolder: true,
  };
}

export function askSystem(program: string, args: readonly string[]): string {
  // `ROW` needs dates in the C layout, and names outside ASCII are escaped without UTF-8.
  const env = { LC_TIME: "C", LC_CTYPE: "en_US.UTF-8", TZ: "UTC" };
  return spawnSync(program, args, { encoding: "utf8", env, maxBuffer: 256_000_000 }).stdout ?? "";
}

type Row = ReturnType<typeof readRows>[number];

function readRows(ask: Ask, choice: readonly string[]) {
  const output = ask("/bin/ps", [...choice, ...COLUMNS.flatMap((name) => ["-o", `${name}=`])]);
  return [...output.matchAll(ROW)].map(([, pid, parent, group, state, tty, start, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    // The session that `ps` prints is always 0.
    session: Number(group),
    hasExited: state?.startsWith("Z") === true,
    hasTerminal: tty !== "??",
    startedAt: Date.parse(`${start} UTC`),
    /** Its arguments come first. */
    environment: command ?? "",
  }));
}

function listRunning(ask: Ask): Row[] {
  return readRows(ask, ["-xEww"]).filter(({ hasExited }) => !hasExited);
}

/** The kernel withholds the environment of the system's own programs, such as /bin/sh. */
function isHidden({ environment }: Row): boolean {
  return !(environment.includes(" PATH=") && environment.includes(" HOME="));
}

function isHiddenOrphan(row: Row): boolean {
  const isOrphan = row.parent === LAUNCHD && !row.hasTerminal;
  return isOrphan && isHidden(row) && !SYSTEM_DAEMON.test(row.environment);
}

/** A folder proves nothing: a person's `screen` or `nohup sh` there looks just like an agent's. */
function isVouchedFor(orphan: Row, rows: readonly Row[], isMarked: (row: Row) => boolean): boolean {
  const below = withDescendants(rows, [orphan.pid]);
  const family = rows.filter(
    ({ pid, session }) => below.includes(pid) || session === orphan.session,
  );
  const shown = family.filter((row) => !isHidden(row));
  return (
    shown.length > 0 && shown.every(isMarked) && !family.some(({ hasTerminal }) => hasTerminal)
  );
}

/** A shell is taken to have the environment of the programs that run in its group. */
function withGroupEnvironments(rows: readonly Row[]): ListedProcess[] {
  const shown = new Map(
    rows.filter((row) => !isHidden(row)).map((row) => [row.session, row.environment]),
  );
  return rows.map((row) =>
    isHidden(row) ? { ...row, environment: shown.get(row.session) ?? row.environment } : row,
  );
}

/** The working folder of each process. */
function readFolders(ask: Ask, rows: readonly Row[]): { pid: number; folder: string }[] {
  if (rows.length === 0) return [];
  const pids = rows.map(({ pid }) => pid).join(",");
  const output = ask("/usr/sbin/lsof", ["-a", "-d", "cwd", "-p", pids, "-F", "fn"]);
  return [...output.matchAll(/^p(\d+)\nfcwd\nn(.*)$/gm)].map(([, pid, folder = ""]) => ({
    pid: Number(pid),
    folder,
  }));
}
