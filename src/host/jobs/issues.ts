import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type {
  Issue,
  IssueRequest,
  ResultOf,
  SpecOf,
  TrackerResult,
} from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { openForge } from "../forges/index.ts";
import { requireAllowed } from "../git/remote.ts";
import { maskSecrets } from "../secrets/find.ts";
import { openTracker } from "../trackers/index.ts";
import type { Comment, SeenIssue, Tracker } from "../trackers/tracker.ts";
import { shorten } from "../wording/text.ts";
import type { JobContext } from "./context.ts";

const NEWEST_COMMENTS = 20;
const COMMENT_CHARS = 4_000;
/** For all the comments in one result. */
const COMMENTS_CHARS = 400_000;
/** A tracker's times are coarse, and not every comment changes them, so what was read is read again after so many looks. */
const LOOKS_REMEMBERED = 4;

type Spec = SpecOf<"tracker">;

const MARK = /(?:^|\n)Sluice task `(\w+)`\s*$/;

/** The task whose state a comment claims to report. Anyone can write the mark. */
function taskOf({ text }: Comment): string | undefined {
  return MARK.exec(text)?.[1];
}

/** A bot may repeat a stranger's words, so only an insider's mark can keep an issue from starting. */
function showsTask(comment: Comment): boolean {
  return comment.author?.is_insider === true && taskOf(comment) !== undefined;
}

/**
 * A GitHub App's token writes as a bot, which is no collaborator. Another bot can repeat a report
 * only after it, so among bots the first one counts.
 */
function findReport(comments: readonly Comment[], task: string): Comment | undefined {
  const marked = comments.filter((comment) => taskOf(comment) === task);
  return (
    marked.findLast(({ author }) => author?.is_insider) ??
    marked.find(({ author }) => author?.login?.endsWith("[bot]"))
  );
}

function withoutState({ is_open: _open, version: _version, ...issue }: SeenIssue): Issue {
  return issue;
}

export async function watchTracker(context: JobContext, spec: Spec): Promise<TrackerResult> {
  requireAllowed(context, spec.repository.repo);
  const [origins, comments] = [createMemory<Candidate | null>(spec), createMemory<Comment[]>(spec)];
  for (let pauseMs = spec.first_look_ms; ; pauseMs = spec.interval_ms) {
    await sleep(pauseMs, null, { signal: context.signal });
    const listed = spec.label === null ? [] : await (await openTracker(spec)).labelled(spec.label);
    const labelled = await findNew(spec, listed, origins);
    const followed: TrackerResult["followed"] = [];
    for (const each of spec.followed) followed.push(await follow(spec, each, listed, comments));
    const digest = createHash("sha256")
      .update(JSON.stringify([labelled, followed]))
      .digest("hex");
    if (digest !== spec.known) return { kind: "tracker", digest, labelled, followed };
  }
}

type Candidate = TrackerResult["labelled"][number];
type Memory<Value> = (issue: SeenIssue, read: () => Promise<Value>) => Promise<Value>;

function createMemory<Value>({ interval_ms }: Spec): Memory<Value> {
  const known = new Map<string, { version: string; at: number; value: Value }>();
  return async ({ reference, version }, read) => {
    const before = known.get(reference);
    if (before?.version === version && Date.now() - before.at < LOOKS_REMEMBERED * interval_ms)
      return before.value;
    const value = await read();
    known.set(reference, { version, at: Date.now(), value });
    return value;
  };
}

async function findNew(
  spec: Spec,
  listed: readonly SeenIssue[],
  remember: Memory<Candidate | null>,
): Promise<Candidate[]> {
  const found: Candidate[] = [];
  for (const issue of listed.filter(({ reference }) => !spec.imported.includes(reference))) {
    const candidate = await remember(issue, async () => {
      const tracker = await openTracker(spec);
      // It has had a task that this workspace does not know of, as after a restore.
      if ((await tracker.comments(issue.reference)).some(showsTask)) return null;
      return {
        ...withoutState(issue),
        ...(await tracker.origin(issue.reference, spec.label ?? "")),
      };
    });
    if (candidate && found.push(candidate) === LIMITS.list_entries) break;
  }
  return found;
}

async function follow(
  spec: Spec,
  { reference, pull }: Spec["followed"][number],
  listed: readonly SeenIssue[],
  remember: Memory<Comment[]>,
): Promise<TrackerResult["followed"][number]> {
  const tracker = await openTracker(spec, reference);
  const issue =
    listed.find((each) => each.reference === reference) ?? (await tracker.issue(reference));
  if (!issue?.is_open) {
    // A merge by hand closes the issue too, and its task is then merged, not dropped.
    const request =
      pull === null ? undefined : await (await openForge(spec.repository))?.pull(pull);
    return { reference, is_closed: request?.state !== "merged", comments: [] };
  }
  const chars = Math.min(COMMENT_CHARS, COMMENTS_CHARS / spec.followed.length);
  // Whichever machine's token wrote a report, it is no word for the agent.
  const all = (await remember(issue, () => tracker.comments(reference)))
    .filter((comment) => taskOf(comment) === undefined)
    .flatMap(({ id, author, text }) =>
      author && text.trim() ? { id, author, text: shorten(text, chars) } : [],
    );
  let room = COMMENTS_CHARS / spec.followed.length;
  const fitting = all.toReversed().filter(({ text }) => (room -= text.length) >= 0);
  return { reference, is_closed: false, comments: fitting.slice(0, NEWEST_COMMENTS).toReversed() };
}

export async function askTracker(
  context: JobContext,
  spec: SpecOf<"issue">,
): Promise<ResultOf<"issue">> {
  requireAllowed(context, spec.repository.repo);
  const { request } = spec;
  const tracker = await openTracker(spec, "reference" in request ? request.reference : undefined);
  await context.confirm();
  if (request.action === "list")
    return {
      kind: "issue",
      issues: (await tracker.labelled(request.label))
        .slice(0, LIMITS.list_entries)
        .map(withoutState),
    };
  if (request.action === "close") await tracker.move(request.reference, "completed");
  else await report(tracker, request);
  return { kind: "issue" };
}

/** The comment is looked for first, so that one whose reply was lost is not posted again. */
async function report(
  tracker: Tracker,
  { reference, task, state, ...request }: Extract<IssueRequest, { action: "report" }>,
): Promise<void> {
  if (!(await tracker.issue(reference))) return;
  const text = `${await maskSecrets(request.text)}\n\nSluice task \`${task}\``;
  const last = findReport(await tracker.comments(reference), task);
  const isTold =
    last && (last.text === text || (await tracker.editComment(reference, last.id, text)));
  if (!isTold) await tracker.addComment(reference, text);
  if (state !== null) await tracker.move(reference, state);
}
