import type { ChildProcess } from "node:child_process";
import { existsSync, mkdirSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "../../client/index.ts";
import {
  type LaunchResult,
  type LaunchSpec,
  Place,
  repositoryOf,
} from "../../contract/jobs/index.ts";
import { readRecord, writeRecord } from "../disk/files.ts";
import { removeEnvironment } from "../environment/environment.ts";
import { listMaskedValues } from "../git/copied-files.ts";
import { withMending } from "../git/mend.ts";
import { openMirror } from "../git/mirror.ts";
import type { HostPaths } from "../home/paths.ts";
import { agentMark, type JobContext, jobMark } from "../jobs/context.ts";
import { endTree, findTree } from "../processes/tree.ts";
import { type Exit, launchFiles, type Progress } from "../supervisor/order.ts";
import type { Link } from "../sync/link.ts";
import { describeError, isDiskFull, SetupError } from "../wording/host-error.ts";
import { deliverAttachments } from "./attachments.ts";
import { leaveWorktree } from "./leave.ts";
import { letLinger } from "./lingering.ts";
import { composeOrder, launchFolder, requireProfile, saveMeter } from "./order.ts";
import { type Entered, enterPlace } from "./place.ts";
import { prepareSpare, takeSupervisor } from "./spawn.ts";
import { exitWith, followSupervisor } from "./supervisor.ts";
import { startUpload } from "./upload.ts";
import { reportUsage } from "./usage.ts";

export interface Launch {
  readonly id: string;
  readonly spec: LaunchSpec;
  readonly token: string;
  readonly link: Link;
  /** Aborts when the workspace asks for an end. It cuts short only what comes before the agent. */
  readonly stopped: AbortSignal;
}

export function hasBegun(paths: HostPaths, key: string): boolean {
  return existsSync(launchFiles(launchFolder(paths, key)).claim);
}

/**
 * Takes a launch from wherever it stands to its result, so a restarted host calls this again.
 * The context's signal means that the host is stopping, which leaves the agent running.
 */
export async function runLaunch(context: JobContext, launch: Launch): Promise<LaunchResult> {
  const { paths, key, signal } = context;
  const folder = launchFolder(paths, key);
  let child: ChildProcess | undefined;
  try {
    if (!hasBegun(paths, key)) child = await begin(context, launch);
  } catch (error) {
    signal.throwIfAborted();
    await endTree({ marks: [jobMark(paths, key)], leaders: [] });
    context.ports.release(key);
    const fault = error instanceof SetupError ? "not_started" : "deferred";
    const ending = launch.stopped.aborted ? "stopped" : fault;
    const problem = launch.stopped.aborted ? null : describeError(error);
    return resultOf(exitWith(ending, problem, launch.spec.session_ref), null);
  }

  const upload = startUpload(launch.link.client, launch.id, launchFiles(folder).spool, signal);
  const unwatch = await reportPacket(paths, launch);
  const noticeUsage = reportUsage(folder, launch.link, launch.spec);
  function onChange(): void {
    upload.notice();
    noticeUsage();
  }
  const exit = await followSupervisor(folder, { child, signal, onChange }).finally(unwatch);
  const [result] = await Promise.all([conclude(context, launch, exit), upload.finish()]);
  return result;
}

async function begin(hostContext: JobContext, launch: Launch): Promise<ChildProcess> {
  const { spec, link, token } = launch;
  const context = { ...hostContext, signal: AbortSignal.any([hostContext.signal, launch.stopped]) };
  context.signal.throwIfAborted();
  const profile = requireProfile(context, spec);
  const folder = launchFolder(context.paths, context.key);

  // The agent's token works once a sync has carried its hash.
  const announced = link.synced(context.signal);
  const child = takeSupervisor(context, spec, profile.engine);
  try {
    const { place } = spec;
    const enter = () => enterPlace(context, spec);
    const repository = repositoryOf(place);
    const entered = await (repository ? withMending(context, repository, enter) : enter());
    const masked = await listMasked(context, place);
    const attached = await deliverAttachments(context, link.client, spec, profile.engine);

    mkdirSync(launchFiles(folder).shared, { recursive: true, mode: 0o700 });
    writeRecord(placeFile(folder), entered);
    const server = { url: link.stored.url, workspace: link.stored.workspace, token };
    const order = await composeOrder(context, { spec, server, attached }, profile, entered, masked);
    await announced;
    context.signal.throwIfAborted();
    child.stdin?.write(`${JSON.stringify(order)}\n`);
    return child;
  } finally {
    child.stdin?.end();
  }
}

/** Keeps a batch's bars moving while a packet's worker runs. Gives the function that ends that. */
async function reportPacket(paths: HostPaths, { spec, link, token }: Launch): Promise<() => void> {
  const { place, role } = spec;
  if (place.kind !== "worktree" || !place.packet || role !== "worker") return () => undefined;
  const { watchProgress } = await import("../packets/worktree.ts");
  const client = createClient({ ...link.client.options, token });
  return watchProgress(join(paths.worktrees, place.task), place.packet.folder, (progress) => {
    // The launch's result carries the same figures, so a report that is lost costs nothing.
    client.call("report_packet", progress, { idempotencyKey: null }).catch(() => undefined);
  });
}

async function conclude(context: JobContext, launch: Launch, exit: Exit): Promise<LaunchResult> {
  const { place, session, session_ref } = launch.spec;
  const entered = readRecord<Entered>(placeFile(launchFolder(context.paths, context.key)));
  const isLost = exit.session_ref === null && exit.outcome !== "unresumable";
  const ended = excuseFullDisk(context, isLost ? { ...exit, session_ref } : exit);
  saveMeter(context.paths, session, ended);
  await settleLeftovers(context, launch, exit, entered);
  context.ports.release(context.key);

  const profile = context.config.profiles.find(({ name }) => name === launch.spec.profile);
  if (place.kind === "folder" && profile) prepareSpare(context, launch.spec, profile.engine);
  if (place.kind === "checkout" && entered)
    context.afterwards(removeEnvironment(context, entered.cwd));
  if (place.kind !== "worktree" || !entered) return resultOf(ended, null);
  try {
    const leave = () => leaveWorktree(context, place, entered);
    return resultOf(ended, await withMending(context, place.repository, leave));
  } catch (error) {
    context.signal.throwIfAborted();
    // The turn is not spent for that: the workspace has its work collected once that can be done.
    if (exit.outcome !== "completed" || !(error instanceof SetupError))
      return resultOf(ended, null);
    return resultOf({ ...ended, outcome: "failed", error: describeError(error) }, null);
  }
}

/** Nothing outlives a launch, unless its session has a wakeup pending. */
async function settleLeftovers(
  { paths, key }: JobContext,
  launch: Launch,
  exit: Exit,
  entered: Entered | undefined,
) {
  const agent = readRecord<Progress>(launchFiles(launchFolder(paths, key)).progress)?.agent;
  const tree = {
    marks: [agentMark(paths, key), jobMark(paths, key)],
    leaders: agent ? [agent] : [],
    folders: agent && entered ? [entered.cwd] : [],
  };
  if (findTree(tree).length === 0) return;

  const { link, spec } = launch;
  if (exit.outcome !== "completed") return endTree(tree);
  const reply = await link.sync();
  // With no answer they are spared for now, and the next answer decides.
  if (reply && !reply.lingering.includes(spec.session)) return endTree(tree);
  const until_at = Date.now() + spec.timeout_ms;
  letLinger(paths, { key, machine: link.stored.machine, session: spec.session, tree, until_at });
}

function placeFile(folder: string): string {
  return join(folder, "place.json");
}

async function listMasked(context: JobContext, place: Place): Promise<string[]> {
  if (place.kind !== "worktree") return [];
  return listMaskedValues(await openMirror(context, place.repository), place.preparation.copy);
}

function excuseFullDisk({ paths }: JobContext, exit: Exit): Exit {
  if (exit.outcome !== "failed" && exit.outcome !== "not_started") return exit;
  const isFull = isDiskFull(`${exit.error} ${exit.reply}`) || statfsSync(paths.home).bavail === 0;
  return isFull
    ? { ...exit, outcome: "deferred", error: describeError("No space left on device.") }
    : exit;
}

export function resultOf(exit: Exit, worktree: LaunchResult["worktree"]): LaunchResult {
  const { meter: _meter, step_usd: _step, ...reported } = exit;
  return { kind: "launch", ...reported, worktree };
}
