import type { RefusalBody } from "./refusal.ts";

/** One call, as the Worker hands it to a workspace. */
export interface Envelope {
  readonly operation: string;
  /** The input as JSON text: a string crosses RPC faster than an object, and has a size. */
  readonly input: string;
  readonly token: string;
  readonly idempotencyKey?: string;
  readonly requestId: string;
  /** The address that the caller used to reach the deployment. */
  readonly origin: string;
}

/** Refusals are values, since error classes do not survive RPC. */
export type Reply =
  | { readonly ok: true; readonly json: string }
  | { readonly ok: false; readonly error: RefusalBody };
