import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { installOf } from "../../contract/install-inputs.ts";
import type { CheckResult, Forge, Repository, SpecOf } from "../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { realPathOf } from "../disk/files.ts";
import { removeFolder } from "../disk/trees.ts";
import { proveSandbox } from "../environment/sandbox.ts";
import type { Sandbox } from "../environment/view.ts";
import { openMirror } from "../git/mirror.ts";
import { loadHostConfig } from "../home/config.ts";
import { hostPaths } from "../home/paths.ts";
import { loadPorts } from "../home/upkeep.ts";
import type { Onlooker } from "../testing/trial.ts";
import { check } from "./check.ts";
import type { JobContext } from "./context.ts";

const TRIAL_STEP_MS = 30 * MINUTE_MS;

export interface TrialOptions extends Onlooker {
  readonly home: string;
  readonly repo: string;
  readonly base: string;
  readonly forge?: Forge | null;
  readonly checkout: string | null;
  readonly copy: string[];
  readonly env?: string[];
  readonly install_env?: string[];
  readonly network?: string[] | null;
  readonly reports?: string[];
  readonly install: string | null;
  readonly install_inputs?: string[] | null;
  readonly setup: string | null;
  readonly check: string | null;

  readonly signal?: AbortSignal;
}

/** One command may do several jobs, and tries the sandbox once. */
let proven: Promise<Sandbox> | undefined;

/** Lets a command do a job's work itself, whether or not a host is running. */
export async function withJobContext<Value>(
  home: string,
  work: (context: JobContext) => Promise<Value>,
  signal: AbortSignal = new AbortController().signal,
): Promise<Value> {
  const paths = hostPaths(home);
  const host = {
    paths,
    config: loadHostConfig(home),
    sluiceProgram: realPathOf(process.argv[1] ?? process.execPath),
  };
  const sandbox = await (proven ??= proveSandbox(host));
  const background: Promise<unknown>[] = [];
  try {
    return await work({
      ...host,
      sandbox,
      signal,
      ports: loadPorts(paths),
      key: randomUUID(),
      isRetry: false,
      setAside: [],
      confirm: async () => signal.throwIfAborted(),
      afterwards: (promise) => background.push(promise),
    });
  } finally {
    await Promise.all(background);
  }
}

/** Works on a repository that need not be a project, in a mirror that is removed afterwards. */
export function withPassingMirror<Value>(
  options: Omit<TrialOptions, "copy" | "install" | "setup" | "check">,
  work: (context: JobContext, repository: Repository) => Promise<Value>,
): Promise<Value> {
  const { home, repo, base, forge = null, checkout, env, install_env, network, signal } = options;
  async function inScratch(context: JobContext): Promise<Value> {
    mkdirSync(context.paths.scratch, { recursive: true, mode: 0o700 });
    const mirrors = mkdtempSync(join(context.paths.scratch, "mirror-"));
    try {
      const repository = {
        id: "passing",
        name: "The repository",
        trunk: base,
        env,
        install_env,
        network: network ?? undefined,
        repo,
        forge,
        checkout: checkout ?? undefined,
      };
      return await work({ ...context, paths: { ...context.paths, mirrors } }, repository);
    } finally {
      await removeFolder(mirrors);
    }
  }
  return withJobContext(home, inScratch, signal);
}

/** Runs `install`, `setup` and `check` on a clean checkout of the base, exactly as the gate will. */
export function tryOnBase(options: TrialOptions): Promise<CheckResult> {
  const { base, setup, copy } = options;
  return withPassingMirror(options, async (context, repository) => {
    const sha = await (await openMirror(context, repository)).requireTip(base);
    const spec: SpecOf<"check"> = {
      kind: "check",
      repository,
      commit: { sha, branch: base },
      base: { sha, branch: base },
      preparation: { install: installOf(options), setup, copy, timeout_ms: TRIAL_STEP_MS },
      command: options.check ?? "true",
      timeout_ms: TRIAL_STEP_MS,
      is_urgent: false,
      is_head: false,
      is_hasty: false,
      first: [],
      first_ms: 0,
      reports: options.reports ?? [],
      flaky: null,
    };
    return check(context, spec, {
      ...options,
      onStep: (step) => options[step] !== null && options.onStep?.(step),
    });
  });
}
