import {
  describeFiles,
  namesOnlyFiles,
  withoutOwnTrailers,
  withTrailers,
} from "../../contract/message.ts";
import { maskSecrets } from "../secrets/find.ts";
import { listChanges } from "./diff.ts";
import type { Logged } from "./history.ts";
import type { Mirror } from "./mirror.ts";

const MESSAGE_CHARS = 3_000;
/** What a later commit says that must not be lost when it is squashed into the first. */
const FOOTER =
  /^((close[sd]?|fix(e[sd])?|resolve[sd]?|refs?):? +\S*(#|[A-Z]-)\d+\S*|BREAKING[ -]CHANGE: .+|Co-authored-by: .+)$/gim;

/** A subject that only marks a place to come back to. */
const UNFINISHED = /^\s*(\[?wip\b|(tmp|temp|checkpoint)\s*$|(fixup|squash|amend)! )/i;

/** One message for several commits: the first that the agent wrote, since later ones mend it. */
export async function describeCommits(
  mirror: Mirror,
  commits: readonly Logged[],
  from: string,
  to: string,
): Promise<string> {
  const worded = commits.filter(
    ({ parents, message }) =>
      parents.length === 1 && message.trim() !== "" && !namesOnlyFiles(message),
  );
  const first = worded.find(({ message }) => !UNFINISHED.test(message));
  if (!first) return describeFiles((await listChanges(mirror, from, to)).map(({ path }) => path));
  const own = withoutOwnTrailers(first.message);
  const footers = new Set(worded.flatMap(({ message }) => message.match(FOOTER) ?? []));
  const message = await maskSecrets(
    withTrailers(
      own,
      [...footers].filter((line) => !own.includes(line)),
    ),
  );
  return message.trim().slice(0, MESSAGE_CHARS);
}
