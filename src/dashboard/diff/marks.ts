import { useEffect } from "react";
import type { TaskDetails } from "../../client/index.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { changeDraft, useDraft } from "../data/drafts.ts";

// What this browser remembers of a review. As drafts, these expire, and go when it signs out.

const kept = (text: string) => ({ text, base: "" });

/** A mark is for what a file held, so it outlasts the commits that leave the file alone. */
function contentOf({ status, mode, blob, old_blob }: DiffFile): string {
  return `${mode} ${status === "deleted" ? old_blob : blob}`;
}

export function useViewed(task: string): (file: DiffFile) => boolean {
  const marks = useDraft(`viewed ${task}`);
  return (file) => marks[file.path]?.text === contentOf(file);
}

export function markViewed(task: string, file: DiffFile, isViewed: boolean): void {
  changeDraft(`viewed ${task}`, ({ [file.path]: _, ...others }) =>
    isViewed ? { ...others, [file.path]: kept(contentOf(file)) } : others,
  );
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
