import { useEffect, useState } from "react";
import type { TaskDetails } from "../../client/index.ts";
import { useParameter } from "../data/use-parameter.ts";

/** The commit whose diff the Changes tab shows. */
export function useShownCommit({ revisions }: TaskDetails): string | undefined {
  const [asked] = useParameter("sha");
  return revisions.find(({ sha }) => sha.startsWith(asked ?? ""))?.sha ?? asked;
}

/**
 * Writes the commit into the address, so that a newer one never replaces the diff while it is
 * being read. Gives a function for a reader who has asked for a change, and so wants the next.
 */
export function usePinnedCommit({ revisions }: TaskDetails, isCommenting: boolean): () => void {
  const [asked, show] = useParameter("sha");
  const [awaitedAfter, setAwaitedAfter] = useState<string>();
  const newest = revisions[0]?.sha;
  const hasCome = awaitedAfter !== undefined && awaitedAfter !== newest && !isCommenting;

  useEffect(() => {
    if (newest === undefined || (asked !== undefined && !hasCome)) return;
    show(newest);
    setAwaitedAfter(undefined);
  }, [asked, hasCome, newest, show]);
  return () => setAwaitedAfter(newest);
}
