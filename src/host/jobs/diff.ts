import type { FoundPart, ResultOf, SpecOf, WantedPart } from "../../contract/jobs/index.ts";
import { listChanges } from "../git/diff.ts";
import { readFilePatch, readImage } from "../git/file-diff.ts";
import { applyChange } from "../git/merge.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { type Compared, fittedDiff, listDiffFiles } from "../git/shown-diff.ts";
import type { JobContext } from "./context.ts";

/** The earlier change is first moved onto the present base, so that what a rebase brought cancels out. */
async function compare(mirror: Mirror, { from, commit, since }: SpecOf<"diff">): Promise<Compared> {
  if (!since) return { from, to: commit.sha, conflicts: [] };
  const earlier = { onto: from, from: since.from, to: since.commit.sha };
  const { tree, conflicts } = await applyChange(mirror, earlier);
  return { from: tree, to: commit.sha, conflicts };
}

async function readPart(mirror: Mirror, compared: Compared, part: WantedPart): Promise<FoundPart> {
  if (part.kind === "files")
    return { kind: "files", ...(await listDiffFiles(mirror, compared, part.offset)) };
  const changes = await listChanges(mirror, compared.from, compared.to);
  const change = changes.find(({ path }) => path === part.path);
  if (!change) return { kind: "missing", what: "file" };
  return part.kind === "file"
    ? { kind: "file", ...(await readFilePatch(mirror, change)) }
    : { kind: "image", ...(await readImage(mirror, change, part.side)) };
}

function only(part: FoundPart): ResultOf<"diff"> {
  return { kind: "diff", diff: "", truncated: false, part };
}

export async function diff(context: JobContext, spec: SpecOf<"diff">): Promise<ResultOf<"diff">> {
  const mirror = await openMirror(context, spec.repository);
  // An error would be retried until the caller gave up, and a replaced commit does not come back.
  for (const commit of [spec.commit, spec.since?.commit]) {
    if (commit && !(await mirror.obtain(commit))) return only({ kind: "missing", what: "commit" });
  }
  const compared = await compare(mirror, spec);
  if (spec.part) return only(await readPart(mirror, compared, spec.part));
  return { kind: "diff", ...(await fittedDiff(mirror, compared)) };
}
