import { CommanderError } from "commander";
import { Refusal, Unreachable } from "../client/index.ts";
import { messageOf } from "../contract/words.ts";
import { codeOf, UsageError, UserError } from "./errors.ts";
import { cleanText } from "./terminal/clean.ts";
import { printJson, wantsJson } from "./terminal/output.ts";
import { red } from "./terminal/style.ts";
import { inCommandWords } from "./wording.ts";

const FAILED = 1;
const WRONG_USAGE = 2;

const WAY_BACK =
  'On the machine that runs "sluice up", stop that and start it again: it signs in anew. Elsewhere, run "sluice login URL".';

interface Failure {
  readonly code: string;
  readonly message: string;
}

/** The host is loaded only when it is needed, so its error class is known here by name. */
function isExpected(error: unknown): boolean {
  const isFromSystem = error instanceof Error && "syscall" in error;
  const isFromHost = error instanceof Error && error.name === "HostError";
  return error instanceof UserError || isFromHost || isFromSystem;
}

function describe(error: unknown): Failure {
  if (error instanceof Refusal) {
    const isLockedOut = error.code === "unauthorized" && !process.env.SLUICE_ROLE;
    return { ...error.toJSON(), ...(isLockedOut && { message: `${error.message} ${WAY_BACK}` }) };
  }
  if (error instanceof UsageError) return { code: "usage", message: error.message };
  if (error instanceof Unreachable) {
    const cause = codeOf(error.cause) === "ECONNREFUSED" ? "" : ` (${messageOf(error.cause)})`;
    const fix = 'Start it with "sluice up", or check SLUICE_URL.';
    return { code: "unreachable", message: `${error.message}${cause} ${fix}` };
  }
  if (codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT") {
    const message = `The disk is full (${messageOf(error)}). Free some space, and try again.`;
    return { code: "disk_full", message };
  }
  if (isExpected(error)) return { code: "failed", message: messageOf(error) };
  const trace = error instanceof Error ? error.stack : String(error);
  return { code: "internal", message: `This is a bug in Sluice. Please report it.\n${trace}` };
}

/** Commander has written its complaint, or the help, already. */
function reportUsage({ exitCode, code, message }: CommanderError): number {
  if (exitCode === 0) return 0;
  const cause = code === "commander.help" ? "Name a command." : message.replace(/^error: /, "");
  if (wantsJson()) printJson({ error: { code: "usage", message: cause } });
  return WRONG_USAGE;
}

/** Tells the user what went wrong, and returns the exit status. */
export function reportFailure(error: unknown, labels?: Record<string, string>): number {
  if (error instanceof CommanderError) return reportUsage(error);

  const failure = describe(error);
  if (wantsJson()) printJson({ error: failure });
  const problems = error instanceof Refusal ? (error.details.problems ?? []) : [];
  const unsaid = problems.filter(({ message }) => !failure.message.includes(message));
  const places = unsaid.map(({ file, line, message }) => `\n  ${file}:${line}: ${message}`);
  const parts = error instanceof Refusal && !wantsJson() ? error.details.parts : undefined;
  const message = parts ? inCommandWords(parts, labels) : failure.message;
  const label = process.stderr.isTTY ? red("error:") : "error:";
  process.stderr.write(`${label} ${cleanText(message + places.join(""))}\n`);
  return error instanceof UsageError ? WRONG_USAGE : FAILED;
}
