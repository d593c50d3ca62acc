import { useEffect } from "react";
import type { TaskDetails } from "../../client/index.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { changeDraft, useDraft } from "../data/drafts.ts";

// What this browser remembers of a review. As drafts, these expire, and go when it signs out.

const kept = (text: string) => ({ text, base: "" });

// A mark holds a version of a file, and the versions from which the reader has seen it change. So
// it outlasts the commits that leave the file alone, and never folds a change that was not shown.

function sidesOf({ old_mode, old_blob, mode, blob }: DiffFile): [before: string, after: string] {
  return [`${old_mode}:${old_blob}`, `${mode}:${blob}`];
}

export function useViewed(task: string): (file: DiffFile) => boolean {
  const marks = useDraft(`viewed ${task}`);
  return (file) => {
    const [[before, after], mark] = [sidesOf(file), marks[file.path]];
    return mark?.text === after && mark.base.includes(before);
  };
}

export function markViewed(task: string, file: DiffFile, isViewed: boolean): void {
  const [before, after] = sidesOf(file);
  changeDraft(`viewed ${task}`, ({ [file.path]: mark, ...others }) => {
    if (!isViewed) return others;
    const earlier = mark?.text === before || mark?.text === after ? mark.base : "";
    return { ...others, [file.path]: { text: after, base: `${earlier} ${before}` } };
  });
}

/** The commit that was looked at before this one. Two are kept, so that a reload gives the same. */
export function useLastLooked(
  { task, revisions }: TaskDetails,
  sha: string,
  isOnScreen: boolean,
): string | undefined {
  const id = `looked ${task.id}`;
  const { last, before } = useDraft(id);
  const ageOf = (commit?: string) => revisions.findIndex((each) => each.sha === commit);
  const isOlder = (commit?: string) => ageOf(sha) >= 0 && ageOf(commit) > ageOf(sha);
  const isNews = isOnScreen && ageOf(sha) >= 0 && (ageOf(last?.text) < 0 || isOlder(last?.text));
  useEffect(() => {
    if (isNews) changeDraft(id, () => ({ last: kept(sha), before: kept(last?.text ?? "") }));
  }, [id, isNews, sha, last]);
  return [last?.text, before?.text].find(isOlder);
}
