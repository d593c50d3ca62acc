import { getSystemErrorMap } from "node:util";
import { messageOf } from "../contract/words.ts";

/** A mistake that the user can mend. Its message names the cause and the fix, with no stack. */
export class UserError extends Error {
  override readonly name: string = "UserError";
}

/** A command line that cannot be understood: exit status 2. */
export class UsageError extends UserError {
  override readonly name = "UsageError";
}

/** Why a system call failed, without Node's code and path: "no such file or directory". */
export function reasonOf(error: unknown): string {
  const number = error instanceof Error && "errno" in error ? error.errno : undefined;
  return (typeof number === "number" && getSystemErrorMap().get(number)?.[1]) || messageOf(error);
}

export function codeOf(error: unknown): string | undefined {
  const hasCode = error instanceof Error && "code" in error;
  return hasCode && typeof error.code === "string" ? error.code : undefined;
}
