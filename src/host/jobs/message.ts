import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { listCommits } from "../git/history.ts";
import { COMMITTED_HOOKS, readUsersHook } from "../git/message-hook.ts";
import { openMirror } from "../git/mirror.ts";
import { runTrial } from "../testing/trial.ts";
import type { JobContext } from "./context.ts";

const MOST_COMMITS = 50;
const TIMEOUT_MS = 5 * MINUTE_MS;
const CANNOT_RUN = "Sluice could not run the hook.";

/** Messages come as variables, so none is ever read as a command. A shell gives 126 or 127 for a missing program. */
const SCRIPT = `
  PATH="$PWD/node_modules/.bin:$PATH"; hook=
  for each in ${COMMITTED_HOOKS.join(" ")}; do [ -z "$hook" ] && [ -f "$each" ] && hook=$each; done
  if [ -z "$hook" ]; then hook=.git/hooks/commit-msg; printf %s "$SLUICE_HOOK" > $hook; chmod +x $hook; fi
  case $hook in .husky/*) hook="sh -e $hook" ;; *) [ -x $hook ] || hook="sh $hook" ;; esac
  index=0
  while printenv SLUICE_MESSAGE_$index > .git/COMMIT_EDITMSG; do
    $hook .git/COMMIT_EDITMSG || {
      case $? in 126 | 127) echo "${CANNOT_RUN}" ;; *) echo "That was for: $(head -n 1 .git/COMMIT_EDITMSG)" ;; esac
      exit 1
    }
    index=$((index + 1))
  done`;

/** It runs on the base, so that a change cannot rewrite the rules for its own message. */
export async function checkMessage(
  context: JobContext,
  spec: SpecOf<"message">,
): Promise<ResultOf<"message">> {
  const { base, head } = spec;
  const mirror = await openMirror(context, spec.repository);
  for (const commit of head ? [base, head] : [base]) await mirror.require(commit);
  const own = head
    ? await listCommits(mirror, [
        "--no-merges",
        `--max-count=${MOST_COMMITS}`,
        `${base.sha}..${head.sha}`,
      ])
    : [];
  const messages = [spec.message, ...own.map(({ message }) => message)];
  const variables = {
    SLUICE_HOOK: readUsersHook(mirror) ?? "",
    ...Object.fromEntries(
      messages.map((text, index) => [`SLUICE_MESSAGE_${index}`, text.trimEnd().slice(0, 20_000)]),
    ),
  };
  const terms = {
    ...spec,
    commit: base,
    command: SCRIPT,
    timeout_ms: TIMEOUT_MS,
    reports: [],
    flaky: null,
  };
  const { passed, step, timed_out, log } = await runTrial(mirror, terms, base, {
    only: [],
    variables,
  });
  const hasRun = step === "check" && !timed_out && !log.includes(CANNOT_RUN);
  return { kind: "message", state: passed ? "accepted" : hasRun ? "refused" : "cannot_run", log };
}
