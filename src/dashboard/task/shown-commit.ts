import { useEffect, useState } from "react";
import { useSearchParams } from "wouter";
import type { TaskDetails } from "../../client/index.ts";
import { useParameter } from "../data/use-parameter.ts";

/** The commit whose diff the Changes tab shows. */
export function useShownCommit({ revisions }: TaskDetails): string | undefined {
  const [asked] = useParameter("sha");
  return revisions.find(({ sha }) => sha.startsWith(asked ?? ""))?.sha ?? asked;
}

/**
 * Writes the commit into the address, so that a newer one never replaces the diff while it is
 * being read. Gives a function for a reader who has asked for a change, and so wants to see it.
 */
export function usePinnedCommit(details: TaskDetails, isCommenting: boolean): () => void {
  const [parameters, setParameters] = useSearchParams();
  const [awaited, setAwaited] = useState<{ after: string; since: string }>();
  const shown = useShownCommit(details);
  const newest = details.revisions[0]?.sha;
  const hasCome = awaited !== undefined && awaited.after !== newest && !isCommenting;

  useEffect(() => {
    if (newest === undefined || (parameters.has("sha") && !hasCome)) return;
    const next = new URLSearchParams(parameters);
    next.set("sha", newest);
    if (hasCome) next.set("since", awaited.since);
    setParameters(next, { replace: true });
    setAwaited(undefined);
  }, [awaited, hasCome, newest, parameters, setParameters]);
  return () => setAwaited(newest && shown ? { after: newest, since: shown } : undefined);
}

export function changesHref(task: string, sha: string, since?: string): string {
  return `/tasks/${task}/changes?sha=${sha}${since ? `&since=${since}` : ""}`;
}
