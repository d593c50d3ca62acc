import {
  keepPreviousData,
  notifyManager,
  type Query,
  QueryCache,
  QueryClient,
  useQuery,
} from "@tanstack/react-query";
import { type Input, type OperationName, Refusal } from "../../client/index.ts";
import { signedIn } from "./signed-in.ts";

/** The socket topics that make a query stale. One that names none follows `workspace`. */
export type QueryMeta = { readonly topics?: readonly string[] };

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: QueryMeta;
  }
}

/** What every page reads for its frame. It can wait until the page's own content has been read. */
const FRAME_READS: readonly unknown[] = [
  "get_workspace",
  "list_projects",
  "list_machines",
  "list_leads",
  "list_waiting",
  "list_memory_proposals",
];

// Draws a result as soon as it has arrived, not after a timer.
notifyManager.setScheduler(queueMicrotask);

export const queryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      if (error instanceof Refusal && error.code === "unauthorized") location.reload();
    },
  }),
  defaultOptions: {
    // The socket says when to read again. A local server answers when the network is off.
    queries: { staleTime: Number.POSITIVE_INFINITY, retry: false, networkMode: "always" },
  },
});

interface ReadOptions extends QueryMeta {
  readonly enabled?: boolean;
  /** Show the last result while that of a new input loads. */
  readonly keepsPrevious?: boolean;
  /** For what changes with no event, such as a machine's load. A hidden tab does not poll. */
  readonly everyMs?: number;
}

/** An operation's result, kept up to date. */
export function useRead<Name extends OperationName>(
  name: Name,
  input: Input<Name>,
  options: ReadOptions = {},
) {
  return useQuery({
    queryKey: [name, input],
    queryFn: () => signedIn().client.settle(name, input, { timeoutMs: 30_000 }),
    enabled: options.enabled,
    refetchInterval: options.everyMs,
    meta: { topics: options.topics },
    placeholderData: options.keepsPrevious ? keepPreviousData : undefined,
  });
}

/** Reads again what follows these topics, or everything. A read in flight is dropped, as it may be older. */
export async function refresh(topics?: ReadonlySet<string>): Promise<void> {
  const isStale = ({ meta, state }: Query) =>
    (topics === undefined && state.status === "error") ||
    (meta?.topics ?? ["workspace"]).some((topic) => topics?.has(topic) ?? true);
  for (const isFrame of [false, true]) {
    const predicate = (query: Query) =>
      isStale(query) && FRAME_READS.includes(query.queryKey[0]) === isFrame;
    await queryClient.cancelQueries({ predicate });
    await queryClient.invalidateQueries({ predicate });
  }
}
