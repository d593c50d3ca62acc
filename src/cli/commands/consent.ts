import { UsageError, UserError } from "../errors.ts";
import { confirm, isInteractive } from "../terminal/input.ts";

/** For what cannot be undone: a person is asked, and a script must have said `--yes`. */
export async function requireConsent(isGiven: boolean | undefined, warning: string): Promise<void> {
  if (isGiven) return;
  if (!isInteractive()) throw new UsageError(`${warning} Add --yes to go on.`);
  if (!(await confirm(`${warning} Go on?`))) throw new UserError("Nothing was changed.");
}
