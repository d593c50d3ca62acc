import { basename } from "node:path";
import { redact } from "../../contract/redact.ts";
import { maskSecrets } from "../secrets/find.ts";
import { listChanges } from "./diff.ts";
import type { Logged } from "./history.ts";
import type { Mirror } from "./mirror.ts";

const FILES_NAMED = 3;
const MESSAGE_CHARS = 3_000;

/** What `describeFiles` writes. It says less than any message of the agent's. */
const HOSTS_OWN = /^Update (\S+, )*\S+( and \d+ more)?\s*$/;

/** A commit message that gives nothing away but the names of files. */
export function describeFiles(paths: readonly string[]): string {
  const names = paths
    .slice(0, FILES_NAMED)
    .map((path) => basename(path).replace(/\s/g, "_").slice(0, 80));
  const more = paths.length > FILES_NAMED ? ` and ${paths.length - FILES_NAMED} more` : "";
  return redact(`Update ${names.join(", ") || "files"}${more}`);
}

/** One message for several commits: the first that the agent wrote, since later ones mend it. */
export async function describeCommits(
  mirror: Mirror,
  commits: readonly Logged[],
  from: string,
  to: string,
): Promise<string> {
  const first = commits.find(
    ({ parents, message }) =>
      parents.length === 1 && message.trim() !== "" && !HOSTS_OWN.test(message),
  );
  if (!first) return describeFiles((await listChanges(mirror, from, to)).map(({ path }) => path));
  const message = await maskSecrets(first.message.replace(/^Sluice-\w+: .*$/gm, ""));
  return message.trim().slice(0, MESSAGE_CHARS);
}
