import type { Sql } from "../storage/sql.ts";
import { findTechLead, takeExpiredUploads } from "./core/sessions/index.ts";
import {
  claimDeliveries,
  type Delivery,
  type DeliveryFailure,
  listDueChannels,
  settleDelivery,
} from "./features/alerts/index.ts";
import { prepareRestore, type Restored, restore } from "./features/backups/index.ts";
import { type PeerReceipt, receivePeerMessage } from "./features/peers/index.ts";
import { ringWebhook } from "./features/webhooks/index.ts";
import { authenticate, findNextTimer, type Ports, type Token, type Tx } from "./kernel/index.ts";
import { createRuntime, type Runtime } from "./kernel/runtime.ts";
import { visibleTopics } from "./operations/authorize.ts";
import { createDispatch, type Dispatch } from "./operations/dispatch.ts";
import { endGrant, mintOwnerToken } from "./operations/tokens.ts";
import { SUBJECTS } from "./pipeline/subjects.ts";
import { WIRING } from "./pipeline/wiring.ts";

export type { Errand, ErrandReply, Ports, Token } from "./kernel/index.ts";
export type { Signals } from "./kernel/runtime.ts";
export type { Delivery, DeliveryFailure, PeerReceipt, Restored };

/** All that a workspace decides, with no I/O of its own. Its tables must have been migrated. */
export interface WorkspaceCore extends Runtime {
  readonly name: string;
  readonly dispatch: Dispatch;
  /** Throws the refusal for a token that is not good. */
  identify(token: string): Token;
  /** The hints that the token with this hash may be given. */
  visibleTopics(hash: string, topics: readonly string[]): string[];
  mintOwnerToken(): string;
  endGrant(tokenId: string): void;
  nextDueAt(): number | null;
  hasDueAlerts(): boolean;
  /** The alerts to send now. Each is offered again unless it is settled. */
  claimAlerts(): Delivery[];
  settleAlert(delivery: Delivery, failure: DeliveryFailure | null): void;
  hasTechLead(): boolean;
  receivePeerMessage(from: string, key: string, text: string): PeerReceipt;
  ringWebhook(project: string, isSignedWith: (secret: string) => boolean): boolean;
  prepareRestore(): number;
  restore(source: string, load: () => void): Restored;
  /** The sessions that have entries in a transcript's object. */
  listTranscripts(): { id: string; last_item: number }[];
  /** The attachments, each of which has such an object to itself. */
  listAttachments(): { id: string; parts: number }[];
  /** Forgets those that have expired or were deleted, and gives their ids. */
  takeExpiredAttachments(): string[];
}

export function openWorkspace(sql: Sql, ports: Ports): WorkspaceCore {
  const runtime = createRuntime(sql, ports, SUBJECTS, WIRING);
  const alone = <Result>(body: (tx: Tx) => Result): Result => runtime.transact(null, body);
  alone((tx) => tx.touch("startup"));
  const hasDueAlerts = (): boolean => listDueChannels({ sql }, ports.now()).length > 0;
  return {
    ...runtime,
    name: ports.workspace,
    hasDueAlerts,
    claimAlerts: () => (hasDueAlerts() ? alone(claimDeliveries) : []),
    settleAlert: ({ alert }, failure) => alone((tx) => settleDelivery(tx, alert, failure)),
    hasTechLead: () => alone((tx) => findTechLead(tx) !== undefined),
    receivePeerMessage: (from, key, text) => alone((tx) => receivePeerMessage(tx, from, key, text)),
    ringWebhook: (project, isSignedWith) => alone((tx) => ringWebhook(tx, project, isSignedWith)),
    prepareRestore: () => alone(prepareRestore),
    restore: (source, load) => alone((tx) => restore(tx, source, load)),
    listTranscripts: () => sql.all("SELECT id, last_item FROM sessions WHERE machine IS NOT NULL"),
    listAttachments: () => sql.all("SELECT id, parts FROM attachments"),
    takeExpiredAttachments: () => alone(takeExpiredUploads),
    dispatch: createDispatch(runtime, ports),
    identify: (token) => alone((tx) => authenticate(tx, token)),
    visibleTopics: (hash, topics) => alone((tx) => visibleTopics(tx, hash, topics)),
    endGrant: (tokenId) => alone((tx) => endGrant(tx, tokenId)),
    nextDueAt: () => findNextTimer({ sql })?.due_at ?? null,
    mintOwnerToken: () =>
      alone((tx) => {
        tx.touch("created");
        return mintOwnerToken(tx);
      }),
  };
}
