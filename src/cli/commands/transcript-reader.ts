import type { TranscriptItem } from "../../client/index.ts";
import { call } from "../connection/client.ts";

/**
 * Returns a function that gives the items added since its last call. The first call gives the
 * last `backlog` items. A task's name leads to its current session, so a handoff is followed.
 */
export function transcriptReader(reference: string, backlog: number) {
  let position: { session: string; after: number } | undefined;

  return async function readNewItems(): Promise<TranscriptItem[]> {
    const items: TranscriptItem[] = [];
    if (position === undefined) {
      const { session, total } = await call("read_transcript", { session: reference, limit: 1 });
      position = { session, after: Math.max(0, total - backlog) };
    }
    let { session, after } = position;
    for (;;) {
      const page = await call("read_transcript", { session: reference, after, limit: 1_000 });
      if (page.session !== session) {
        [session, after] = [page.session, 0];
        continue;
      }
      items.push(...page.items);
      after = page.items.at(-1)?.id ?? after;
      if (after >= page.total || page.items.length === 0) break;
    }
    position = { session, after };
    return items;
  };
}
