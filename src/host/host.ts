import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS, SYNC_WITHOUT_DOORBELL_MS } from "../contract/limits.ts";
import type { SyncReply } from "../contract/sync.ts";
import { messageOf } from "../contract/words.ts";
import { readText } from "./disk/files.ts";
import { acquireLock } from "./disk/lock.ts";
import { watchFolder } from "./disk/watch-folder.ts";
import { proveSandbox } from "./environment/sandbox.ts";
import type { Sandbox } from "./environment/view.ts";
import { type HostConfig, loadHostConfig } from "./home/config.ts";
import { listLinks, removeLink, type StoredLink } from "./home/links.ts";
import { hostPaths } from "./home/paths.ts";
import {
  endJobProcesses,
  installProgram,
  listAbandonedFolders,
  loadPorts,
  readVersion,
  removeFolders,
} from "./home/upkeep.ts";
import { stopPreviews } from "./jobs/preview.ts";
import { endLingering } from "./launch/lingering.ts";
import { createKeepAwake, isWork } from "./machine/keep-awake.ts";
import { loadPerCore } from "./machine/load.ts";
import { accountOf, describeMachine } from "./machine/report.ts";
import { currentNode } from "./processes/node-program.ts";
import { type Departure, type DepartureTerms, depart } from "./sync/departure.ts";
import { readJournal, removeEntry } from "./sync/journal.ts";
import { type Link, openLink } from "./sync/link.ts";
import { reportJobs } from "./sync/outcome.ts";
import { createRunner, isAbandoned, type Job } from "./sync/runner.ts";
import { HostError } from "./wording/host-error.ts";

const EXHAUSTED = 0.95;
const AFTER_RESET_MS = 30 * SECOND_MS;
const WIND_DOWN_MS = 30 * SECOND_MS;
const HOLD_NOTHING: SyncReply = {
  is_stale: false,
  sequence: 0,
  jobs: [],
  lingering: [],
  night_left_ms: 0,
};

export interface HostOptions {
  readonly home: string;
  /** The path of dist/sluice.js. The supervisor is supervisor.cjs beside it. */
  readonly sluiceProgram: string;
  readonly log: (line: string) => void;
}

export interface RunningHost {
  /** Agents go on running, and the next host takes them up again. */
  stop(): Promise<void>;
  /** Serves until it is idle or told to stop. By then each ephemeral link has handed its work over, and is gone. */
  depart(terms: DepartureTerms): Promise<Departure[]>;
  runningAgents(): { name: string; role: string; profile: string }[];
}

/** Serves every stored link, and follows changes to the links and to `host.json`. */
export async function startHost({ home, sluiceProgram, log }: HostOptions): Promise<RunningHost> {
  const paths = hostPaths(home);
  let config = loadHostConfig(home);
  const lock = acquireLock(paths.lock);
  if ("holder" in lock) {
    throw new HostError(
      `A host is already running for ${paths.home}, as process ${lock.holder}. Stop it first, or set another SLUICE_HOME.`,
    );
  }
  const version = readVersion(sluiceProgram);
  installProgram(paths, sluiceProgram);
  await endJobProcesses(paths);

  const prove = (given: HostConfig) => proveSandbox({ paths, config: given, sluiceProgram });
  let sandbox = await prove(config);
  if (sandbox.problem !== null) log(sandbox.problem);

  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const links = new Map<string, Link>();
  const reported = new Map<string, string>();
  const limitedUntil = new Map<string, number>();
  const nightEnds = new Map<string, number>();
  const unlinked = new Set<string>();
  let workedAt = performance.now();
  const keepAwake = createKeepAwake(log);

  let lastComplaint = "";
  function complain(error: unknown): void {
    if (!closing.signal.aborted && messageOf(error) !== lastComplaint) log(messageOf(error));
    lastComplaint = messageOf(error);
  }
  function tolerate(work: () => void): void {
    try {
      work();
    } catch (error) {
      complain(error);
    }
  }
  const afterwards = (work: Promise<unknown>) => void work.catch(complain);

  const runner = createRunner({
    paths,
    sluiceProgram,
    afterwards,
    tolerate,
    signal: closing.signal,
    ports: loadPorts(paths),
    config: () => config,
    sandbox: () => sandbox,
    linkOf: (machine) => links.get(machine),
    onEnded(job) {
      noteLimit(job);
      if (isWork(job.spec)) workedAt = performance.now();
      void links.get(job.machine)?.sync();
      if (links.size > 1) tolerate(announceChanges);
    },
  });
  const liveLaunches = () =>
    runner
      .all()
      .flatMap(({ spec, state, machine }) =>
        spec.kind === "launch" && state !== "finished" ? [{ spec, state, machine }] : [],
      );

  function describeFor(machine: string) {
    const others = liveLaunches().filter((launch) => launch.machine !== machine).length;
    const slots = Math.max(0, config.slots - others);
    return describeMachine({ paths, config, sandbox, version }, { slots, limitedUntil });
  }

  function announceChanges(): void {
    for (const [machine, link] of links) {
      if (JSON.stringify(describeFor(machine)) !== reported.get(machine)) void link.sync();
    }
  }

  /** A usage limit belongs to an account, so every workspace hears of it. */
  function noteLimit({ spec, outcome }: Job): void {
    const result = outcome?.result;
    if (spec.kind !== "launch" || result?.kind !== "launch") return;
    const profile = config.profiles.find(({ name }) => name === spec.profile);
    if (!profile || result.outcome !== "limited") return;
    const resets = result.windows.map(
      ({ used, resets_at }) => (used >= EXHAUSTED && resets_at) || 0,
    );
    limitedUntil.set(accountOf(profile), Math.max(0, ...resets) + AFTER_RESET_MS);
  }

  function stayAwakeIfNeeded(): void {
    if (!config.keep_awake) return keepAwake.release();
    keepAwake.follow({
      isWorking: runner.all().some(({ spec, state }) => state === "running" && isWork(spec)),
      nightEndsAt: Math.max(0, ...nightEnds.values()),
    });
  }

  function obey(link: Link, reply: SyncReply): void {
    // A job that starts now must find Node on its PATH, even just after an upgrade.
    currentNode();
    runner.obey(link, reply);
    nightEnds.set(link.stored.machine, Date.now() + reply.night_left_ms);
    tolerate(stayAwakeIfNeeded);
    const busy = liveLaunches().map(({ spec }) => spec.session);
    afterwards(endLingering(paths, link.stored.machine, [...reply.lingering, ...busy]));
  }

  function serve(stored: StoredLink): Link {
    const { machine } = stored;
    const link = openLink(stored, {
      log,
      report() {
        const description = describeFor(machine);
        reported.set(machine, JSON.stringify(description));
        const held = runner.all().filter((job) => job.machine === machine && !isAbandoned(job));
        const { jobs, isPartial } = reportJobs(paths, held);
        if (isPartial) void link.sync();
        return { machine: description, load: loadPerCore(), jobs };
      },
      onReply: (reply) => obey(link, reply),
      onRevoked() {
        unlinked.add(machine);
        obey(link, HOLD_NOTHING);
      },
    });
    return link;
  }

  function followLinks(): void {
    const stored = listLinks(home);
    for (const [machine, link] of links) {
      if (stored.some((one) => one.machine === machine)) continue;
      obey(link, HOLD_NOTHING);
      link.close();
      links.delete(machine);
    }
    for (const one of stored) {
      const link = links.get(one.machine);
      if (link?.stored.url === one.url && link.stored.token === one.token) continue;
      link?.close();
      links.set(one.machine, serve(one));
    }
  }

  let isProving = false;
  /** Another `wrapper` counts once it has been tried. So does a sandbox that someone has repaired. */
  function followConfig(): void {
    // An editor may empty the file before it writes it.
    if (readText(paths.config) === "" || isProving) return;
    const next = loadHostConfig(home);
    const isSame = JSON.stringify(next.wrapper) === JSON.stringify(config.wrapper);
    if (isSame) config = next;
    if (isSame && sandbox.problem === null) return;
    isProving = true;
    const adopt = (proven: Sandbox) => {
      [config, sandbox] = [next, proven];
      announceChanges();
    };
    afterwards(
      prove(next)
        .then(adopt)
        .finally(() => (isProving = false)),
    );
  }

  function lookAround(): void {
    tolerate(followLinks);
    tolerate(followConfig);
    tolerate(announceChanges);
    runner.startWhatFits();
    tolerate(stayAwakeIfNeeded);
  }

  async function leave(link: Link, terms: DepartureTerms): Promise<Departure> {
    const { machine, is_ephemeral } = link.stored;
    const live = () =>
      runner.all().filter((job) => job.machine === machine && job.state !== "finished");
    const activity = {
      isWorking: () => live().some(({ spec }) => isWork(spec)),
      workedAt: () => workedAt,
      isRunning: () => live().length > 0,
      isUnlinked: () => unlinked.has(machine),
    };
    const departure = await depart(link, activity, terms);
    if (!is_ephemeral) return departure;

    // No later host will take its agents up, so none may outlive this one.
    link.close();
    runner.obey(link, HOLD_NOTHING);
    const deadline = performance.now() + WIND_DOWN_MS;
    while (activity.isRunning() && performance.now() < deadline) await sleep(100);
    await endLingering(paths, machine, []);
    if (departure.ending !== "unheard") removeLink(home, link.stored);
    return departure;
  }

  followLinks();
  for (const entry of readJournal(paths)) {
    if (links.has(entry.machine)) runner.recover(entry);
    else removeEntry(paths, entry);
  }
  afterwards(removeFolders(listAbandonedFolders(paths)));
  const unwatchers = [paths.home, paths.links].map((folder) => watchFolder(folder, lookAround));
  const ticker = setInterval(() => {
    lookAround();
    for (const link of links.values()) link.tick();
  }, SYNC_WITHOUT_DOORBELL_MS);

  return {
    async stop() {
      closing.abort();
      clearInterval(ticker);
      keepAwake.release();
      for (const unwatch of unwatchers) unwatch();
      for (const link of links.values()) link.close();
      await stopPreviews();
      await endJobProcesses(paths);
      lock.release();
    },
    depart: (terms) => Promise.all([...links.values()].map((link) => leave(link, terms))),
    runningAgents: () =>
      liveLaunches()
        .filter(({ state }) => state === "running")
        .map(({ spec }) => ({ name: spec.name, role: spec.role, profile: spec.profile })),
  };
}
