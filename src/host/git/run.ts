import { MINUTE_MS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { gitSettings, type Variables } from "../environment/variables.ts";
import { type JobContext, jobMark } from "../jobs/context.ts";
import { type Ran, type RunOptions, run } from "../processes/run.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import { HostError } from "../wording/host-error.ts";
import { shorten } from "../wording/text.ts";

export const GIT_TIMEOUT_MS = 30 * MINUTE_MS;
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|.*OBJECT_DIRECTOR.*)$/;

export interface GitOptions
  extends Pick<RunOptions, "input" | "maxChars" | "encoding" | "consume"> {
  readonly env?: Variables;
}

export interface Git {
  /** Gives the output without its last newline, and throws unless git succeeds. */
  (args: readonly string[], options?: GitOptions): Promise<string>;
  /** For commands whose failure is an answer. */
  attempt(args: readonly string[], options?: GitOptions): Promise<Ran>;
  /** For commands that answer yes with 0 and no with 1. */
  test(args: readonly string[]): Promise<boolean>;
}

export function createGit(
  base: Pick<RunOptions, "cwd" | "signal">,
  enclose: (args: readonly string[]) => {
    wrapper: readonly string[];
    variables: NodeJS.ProcessEnv;
  },
): Git {
  const attempt: Git["attempt"] = async (args, options = {}) => {
    const { wrapper, variables } = enclose(args);
    return run([...wrapper, "git", ...args], {
      ...base,
      ...options,
      env: { ...variables, ...options.env },
      timeoutMs: GIT_TIMEOUT_MS,
    });
  };
  const output = async (args: readonly string[], options?: GitOptions) => {
    const ran = await attempt(args, options);
    if (ran.code !== 0) throw gitFailure(args, ran);
    return ran.stdout.replace(/\n$/, "");
  };
  const test: Git["test"] = async (args) => {
    const ran = await attempt(args);
    if (ran.code !== 0 && ran.code !== 1) throw gitFailure(args, ran);
    return ran.code === 0;
  };
  return Object.assign(output, { attempt, test });
}

/** Git with the user's credentials. It runs no hooks, and only where no agent has written. */
export function trustedGit(
  context: JobContext,
  settings: readonly (readonly [string, string])[] = [],
  env: Variables = {},
  cwd: string = "/",
): Git {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const variables = {
    ...Object.fromEntries(inherited),
    LC_ALL: "C",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ASKPASS: "",
    GCM_INTERACTIVE: "never",
    SSH_ASKPASS_REQUIRE: "never",
    [TREE_VARIABLE]: jobMark(context.paths, context.key),
    ...gitSettings([["core.hooksPath", "/dev/null"], ["maintenance.auto", "false"], ...settings]),
    ...env,
  };
  return createGit({ signal: context.signal, cwd }, () => ({ wrapper: [], variables }));
}

export function gitFailure(args: readonly string[], ran: Ran): HostError {
  return new HostError(`git ${args[0]} failed: ${complaintOf(ran)}`);
}

export function complaintOf(ran: Ran): string {
  if (ran.timedOut) return "it did not finish in time.";
  return shorten(redact(ran.stderr.trim() || ran.stdout.trim()), 2_000);
}

export function splitNul(output: string): string[] {
  return output.split("\0").filter((entry) => entry !== "");
}

export function joinNul(entries: readonly string[]): string {
  return entries.map((entry) => `${entry}\0`).join("");
}

export function splitLines(output: string): string[] {
  return output.split("\n").filter((line) => line !== "");
}
