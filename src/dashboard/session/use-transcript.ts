import { useQueries, useQuery } from "@tanstack/react-query";
import type { TranscriptItem } from "../../client/index.ts";
import { queryClient } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

const PAGE_ITEMS = 100;

/** The newest items, with no gap, and how many there are in all. */
export interface Tail {
  readonly items: readonly TranscriptItem[];
  readonly total: number;
}

async function readRange(session: string, after: number, last: number): Promise<TranscriptItem[]> {
  const { items } = await call("read_transcript", {
    session,
    after,
    limit: Math.min(1_000, last - after),
  });
  const reached = items.at(-1)?.id ?? last;
  return reached >= last ? items : [...items, ...(await readRange(session, reached, last))];
}

/** Reads on from the last item held, so a dropped connection leaves no gap. */
async function extend(session: string, held: Tail | undefined): Promise<Tail> {
  const after = held?.items.at(-1)?.id;
  const { items, total } = await call("read_transcript", { session, after, limit: PAGE_ITEMS });
  if (held === undefined || after === undefined) return { items, total };
  const isCaughtUp = (items.at(-1)?.id ?? after) === total;
  // After a long absence the tail starts again at the end; the pages between load when they are seen.
  return isCaughtUp ? { items: [...held.items, ...items], total } : extend(session, undefined);
}

export function useTail(session: string) {
  const queryKey = ["transcript", session];
  return useQuery({
    queryKey,
    queryFn: () => extend(session, queryClient.getQueryData<Tail>(queryKey)),
    meta: { topics: [`transcript:${session}`] },
    structuralSharing: false,
  });
}

/** Finds items by id: in the tail, or in the earlier pages that hold the ids in view. */
export function useItems(session: string, tail: Tail, idsInView: readonly number[]) {
  const firstOfTail = tail.items[0]?.id ?? tail.total + 1;
  const pageOf = (id: number) => Math.floor((id - 1) / PAGE_ITEMS);
  const pages = [...new Set(idsInView.filter((id) => id < firstOfTail).map(pageOf))];
  const results = useQueries({
    queries: pages.map((page) => {
      const [after, last] = [page * PAGE_ITEMS, Math.min((page + 1) * PAGE_ITEMS, firstOfTail - 1)];
      return {
        queryKey: ["transcript-page", session, after, last],
        queryFn: () => readRange(session, after, last),
        meta: { topics: ["connection"] },
      };
    }),
  });
  return (id: number): TranscriptItem | undefined =>
    id >= firstOfTail
      ? tail.items[id - firstOfTail]
      : results[pages.indexOf(pageOf(id))]?.data?.find((item) => item.id === id);
}
