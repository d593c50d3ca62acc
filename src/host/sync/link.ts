import { setImmediate as nextTurn } from "node:timers/promises";
import { type Client, createClient, Refusal } from "../../client/index.ts";
import { backoffMs } from "../../contract/backoff.ts";
import {
  LEASE_MS,
  SYNC_WITH_DOORBELL_MS,
  SYNC_WITHOUT_DOORBELL_MS,
} from "../../contract/limits.ts";
import { PROTOCOL, SyncReply, type SyncRequest } from "../../contract/sync.ts";
import { messageOf } from "../../contract/words.ts";
import { openDoorbell } from "./doorbell.ts";
import { HostError } from "../wording/host-error.ts";
import { httpFetch } from "../../io/http.ts";
import type { StoredLink } from "../home/links.ts";

const RETRY = { firstMs: 200, longestMs: SYNC_WITHOUT_DOORBELL_MS };
/** A longer gap between syncs means a sleep, an outage or a clock that jumped. */
const OUT_OF_TOUCH_MS = LEASE_MS / 2;

export interface LinkHandlers {
  report(): Omit<SyncRequest, "protocol" | "sequence">;
  onReply(reply: SyncReply): void;
  /** The workspace no longer knows this machine. */
  onRevoked(): void;
  log(line: string): void;
}

/** The link to one workspace: at most one sync in flight, and one more to follow it. */
export interface Link {
  readonly stored: StoredLink;
  readonly client: Client;
  /** The reply to a sync that starts after this call, or undefined if it fails. */
  sync(): Promise<SyncReply | undefined>;
  /** Resolves once such a sync has succeeded, or the signal has aborted. */
  synced(signal: AbortSignal): Promise<void>;
  /** Throws unless what the host holds is known to be current. */
  confirm(): Promise<void>;
  /** Called every few seconds: syncs if one is due. */
  tick(): void;
  close(): void;
}

export function openLink(stored: StoredLink, handlers: LinkHandlers): Link {
  const client = createClient({ ...stored, fetch: httpFetch, retries: 0 });
  const closing = new AbortController();
  const doorbell = openDoorbell(stored, () => void sync());
  let sequence = 0;
  let succeededAt = 0;
  let problem: string | undefined;
  let retry: NodeJS.Timeout | undefined;
  let failures = 0;
  let inFlight: Promise<unknown> = Promise.resolve();
  let next: Promise<SyncReply | undefined> | undefined;
  const awaitingSuccess: (() => void)[] = [];
  const silenceMs = () => Math.abs(Date.now() - succeededAt);

  function sync(): Promise<SyncReply | undefined> {
    // Waiting one turn of the event loop lets changes that come together travel together.
    next ??= inFlight
      .then(() => nextTurn())
      .then(() => {
        next = undefined;
        const attempt = attemptSync();
        inFlight = attempt;
        return attempt;
      });
    return next;
  }

  async function attemptSync(): Promise<SyncReply | undefined> {
    clearTimeout(retry);
    const served = awaitingSuccess.length;
    const startedAt = Date.now();
    let reply: SyncReply;
    try {
      reply = await exchange();
    } catch (error) {
      if (!closing.signal.aborted) fail(error);
      return undefined;
    }
    if (closing.signal.aborted) return undefined;
    if (problem !== undefined) handlers.log(`In touch with ${stored.url} again.`);
    const hasSlept = succeededAt !== 0 && silenceMs() > OUT_OF_TOUCH_MS;
    if (hasSlept || (problem !== undefined && !doorbell.isUp())) doorbell.reconnect();
    [problem, failures, succeededAt] = [undefined, 0, startedAt];

    handlers.onReply(reply);
    for (const resolve of awaitingSuccess.splice(0, served)) resolve();
    return reply;
  }

  async function exchange(): Promise<SyncReply> {
    for (;;) {
      // Starting from the clock spares a restarted host its first sync being called late.
      sequence = Math.max(sequence + 1, Date.now());
      const request = { protocol: PROTOCOL, sequence, ...handlers.report() } as const;
      const options = { idempotencyKey: null, signal: closing.signal };
      const { data: reply } = SyncReply.safeParse(
        await client.call("sync_machine", request, options),
      );
      if (!reply)
        throw new HostError(`This host cannot read what ${stored.url} sends. Upgrade it.`);
      if (!reply.is_stale) return reply;
      sequence = Math.max(sequence, reply.sequence);
    }
  }

  function fail(error: unknown): void {
    failures += 1;
    const isRevoked = error instanceof Refusal && error.status === 401;
    const now = isRevoked
      ? `${stored.url} no longer knows this machine. Link it again with \`sluice link\`.`
      : `${messageOf(error)} Trying again.`;
    // A server that has just closed an idle connection is not worth a word.
    if (isRevoked || failures > 1) {
      if (now !== problem) handlers.log(now);
      problem = now;
    }
    if (isRevoked) handlers.onRevoked();
    retry = setTimeout(sync, isRevoked ? SYNC_WITH_DOORBELL_MS : backoffMs(failures, RETRY));
  }

  void sync();
  return {
    stored,
    client,
    sync,
    synced(signal) {
      return new Promise((resolve) => {
        awaitingSuccess.push(resolve);
        signal.addEventListener("abort", () => resolve(), { once: true });
        void sync();
      });
    },
    async confirm() {
      if (silenceMs() > OUT_OF_TOUCH_MS) await sync();
      if (silenceMs() <= OUT_OF_TOUCH_MS) return;
      throw new HostError(`This machine pushes nothing while it cannot reach ${stored.url}.`);
    },
    tick() {
      const isDue = !doorbell.isUp() || silenceMs() >= SYNC_WITH_DOORBELL_MS;
      if (isDue && problem === undefined) void sync();
    },
    close() {
      closing.abort();
      clearTimeout(retry);
      doorbell.close();
    },
  };
}
