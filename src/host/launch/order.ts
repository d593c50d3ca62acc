import { join } from "node:path";
import { NO_USAGE } from "../../contract/cost.ts";
import { type LaunchSpec, repositoryOf } from "../../contract/jobs/index.ts";
import type { Usage } from "../../contract/usage.ts";
import { readRecord, writeRecord } from "../disk/files.ts";
import { openEnvironment } from "../environment/environment.ts";
import { portVariables } from "../environment/variables.ts";
import { readable } from "../environment/view.ts";
import { readUserGit } from "../git/user-git.ts";
import { type HostProfile, isRunnable } from "../home/config.ts";
import type { HostPaths } from "../home/paths.ts";
import { agentMark, homeMark, type JobContext } from "../jobs/context.ts";
import { encloseAgent } from "../logins/agent-needs.ts";
import { hostOf } from "../network/protocol.ts";
import { findProgram } from "../processes/find-program.ts";
import { type Exit, launchFiles, type Order } from "../supervisor/order.ts";
import { SetupError } from "../wording/host-error.ts";
import type { Delivered } from "./attachments.ts";
import type { Entered } from "./place.ts";

const NO_NETWORK_LIMIT = `The project's "network" limits nothing here, since this machine does not use Sluice's sandbox.`;

interface Meter {
  readonly ref: string | null;
  readonly step_usd?: number;
  readonly totals: Usage;
}

export function launchFolder(paths: HostPaths, key: string): string {
  return join(paths.launches, key);
}

export function tmuxSocket(paths: HostPaths, session: string): string {
  return `sluice-${homeMark(paths)}-${session}`;
}

export function requireProfile({ config, paths }: JobContext, spec: LaunchSpec): HostProfile {
  const profile = config.profiles.find(({ name }) => name === spec.profile);
  if (!profile || !isRunnable(profile)) {
    throw new SetupError(
      `This machine cannot run the profile "${spec.profile}". Install its agent, or add it to ${paths.config}.`,
    );
  }
  if (spec.view === "terminal" && findProgram("tmux") === undefined) {
    throw new SetupError("A terminal task needs tmux. Install it on this machine.");
  }
  return profile;
}

export async function composeOrder(
  context: JobContext,
  { spec, server, attached }: { spec: LaunchSpec; server: Order["server"]; attached?: Delivered },
  profile: HostProfile,
  entered: Entered,
  masked: readonly string[],
): Promise<Order> {
  const { paths, key } = context;
  const { place } = spec;
  const folder = launchFolder(paths, key);
  const meter = readRecord<Meter>(meterFile(paths, spec.session));
  const progressFile = place.kind === "worktree" ? place.progress_file : null;
  const repository = repositoryOf(place);
  const user = await readUserGit(context, repository);
  const environment = openEnvironment(context, {
    folder: entered.cwd,
    mirror: entered.mirror,
    repository,
    user,
  });
  const { wrapper, variables, logins } = encloseAgent(context, environment, profile, {
    folder: join(paths.conversations, spec.session),
    entries: [launchFiles(folder).shared, attached?.folder ?? []].flat().map(readable),
    hosts: hostOf(server.url),
    isReadOnly: spec.permission_mode === "plan",
  });
  const isUnlimited = repository?.network !== undefined && !context.sandbox.confiner;
  return {
    ...spec,
    folder,
    server,
    cwd: entered.cwd,
    engine: profile.engine,
    command: profile.command,
    user_mcp_servers: profile.user_mcp_servers,
    model: spec.model ?? profile.model ?? null,
    mark: agentMark(paths, key),
    tmux_socket: tmuxSocket(paths, spec.session),
    progress_file: progressFile && join(entered.cwd, progressFile),
    meter: meter?.ref && meter.ref === spec.session_ref ? meter.totals : NO_USAGE,
    step_usd: meter?.step_usd,
    notices: [entered.notice ?? [], isUnlimited ? NO_NETWORK_LIMIT : []].flat(),
    prompt: [entered.notice && `From Sluice:\n${entered.notice}`, spec.prompt, attached?.note]
      .filter(Boolean)
      .join("\n\n"),
    images: attached?.images,
    masked,
    prices: context.config.prices,
    wrapper,
    logins,
    is_sandboxed: context.sandbox.confiner !== undefined,
    env: {
      ...portVariables(entered.port),
      ...variables,
      // Without it, Claude Code does not say when its subagents have ended too.
      ...(profile.engine === "claude" && { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1" }),
      SLUICE_URL: server.url,
      SLUICE_WORKSPACE: server.workspace,
      SLUICE_TOKEN: server.token,
      SLUICE_TASK: spec.name,
      SLUICE_ROLE: spec.role,
      ...(attached && { SLUICE_ATTACHMENTS: attached.folder }),
      ...(entered.base_sha && { SLUICE_BASE_SHA: entered.base_sha }),
    },
  };
}

/** Engines count some figures over a whole session. The next launch subtracts these. */
export function saveMeter(
  paths: HostPaths,
  session: string,
  { session_ref, meter, step_usd }: Exit,
): void {
  if (step_usd === undefined && Object.values(meter).every((total) => total === 0)) return;
  writeRecord(meterFile(paths, session), {
    ref: session_ref,
    totals: meter,
    step_usd,
  } satisfies Meter);
}

function meterFile(paths: HostPaths, session: string): string {
  return join(paths.sessions, `${session}.json`);
}
