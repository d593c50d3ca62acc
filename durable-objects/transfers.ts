import { LIMITS, MINUTE_MS } from "../src/contract/limits.ts";
import { Refusal } from "../src/contract/refusal.ts";

// The platform bounds one request's subrequests and body, so a backup or a restore takes many.
// The client names its transfer and numbers the parts. Each but the last is answered with 202.

export interface Part {
  readonly kind: "backup" | "restore";
  readonly transfer: string;
  readonly index: number;
  readonly body: Uint8Array;
}

export interface Transfer {
  step(body: Uint8Array): Promise<{ readonly answer: string; readonly isLast: boolean }>;
  /** Frees what it holds, however it ended. */
  end(): void;
}

export interface Transfers {
  /** Answers one part. The first part begins its transfer. */
  step(part: Part, begin: () => Transfer): Promise<Response>;
  /** Runs `work` while no step does. */
  between<Result>(work: () => Promise<Result>): Promise<Result>;
  isRestoring(): boolean;
  endAll(): void;
}

interface Open {
  readonly kind: Part["kind"];
  readonly transfer: Transfer;
  nextIndex: number;
  timer: number | null;
}

/** Until then the waiting timer also keeps the object from hibernating between two parts. */
const ABANDONED_AFTER_MS = 5 * MINUTE_MS;

export async function readPart(request: Request): Promise<Part> {
  const query = new URL(request.url).searchParams;
  const [transfer, index] = [query.get("transfer") ?? "", query.get("part") ?? ""];
  if (!/^[\w-]{1,64}$/.test(transfer) || !/^\d{1,9}$/.test(index)) {
    const message =
      "This server moves a backup in parts, which your sluice command does not. Upgrade it to the server's version.";
    throw new Refusal("invalid_input", message);
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.length;
    if (bytes > LIMITS.backup_part_bytes) {
      const message = `The part is larger than the limit backup_part_bytes (${LIMITS.backup_part_bytes}).`;
      throw new Refusal("too_large", message);
    }
    chunks.push(chunk);
  }
  const kind = request.method === "POST" ? "restore" : "backup";
  return { kind, transfer, index: Number(index), body: await new Blob(chunks).bytes() };
}

function interrupted({ kind }: Part): Refusal {
  const others = kind === "restore" ? ", another restore began" : "";
  return new Refusal(
    "wrong_state",
    `The ${kind} was interrupted: the server restarted${others}, or a part did not arrive. Nothing was changed. Run it again.`,
  );
}

export function createTransfers(): Transfers {
  const open = new Map<string, Open>();
  let queue: Promise<unknown> = Promise.resolve();

  function between<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = queue.then(work);
    queue = Promise.allSettled([result]);
    return result;
  }

  function end(id: string): void {
    const entry = open.get(id);
    open.delete(id);
    clearTimeout(entry?.timer ?? null);
    entry?.transfer.end();
  }

  function start({ kind, transfer: id }: Part, transfer: Transfer): void {
    // Two restores would write over each other's transcripts, so the newer wins.
    for (const [other, entry] of open)
      if (other === id || (kind === "restore" && entry.kind === kind)) end(other);
    open.set(id, { kind, transfer, nextIndex: 0, timer: null });
  }

  async function step(part: Part, begin: () => Transfer): Promise<Response> {
    if (part.index === 0) start(part, begin());
    const entry = open.get(part.transfer);
    if (entry?.kind !== part.kind || entry.nextIndex !== part.index) throw interrupted(part);
    entry.nextIndex++;
    clearTimeout(entry.timer);
    let isOver = true;
    try {
      const { answer, isLast } = await entry.transfer.step(part.body);
      isOver = isLast;
      const headers = { "content-type": "application/x-ndjson", "cache-control": "no-store" };
      return new Response(answer, { status: isLast ? 200 : 202, headers });
    } finally {
      if (isOver) end(part.transfer);
      else entry.timer = setTimeout(() => end(part.transfer), ABANDONED_AFTER_MS);
    }
  }

  return {
    between,
    step: (part, begin) => between(() => step(part, begin)),
    isRestoring: () => [...open.values()].some(({ kind }) => kind === "restore"),
    endAll() {
      for (const id of open.keys()) end(id);
    },
  };
}
