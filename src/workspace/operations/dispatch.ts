import type { Envelope, Reply } from "../../contract/envelope.ts";
import { parseInput } from "../../contract/parse.ts";
import { Refusal } from "../../contract/refusal.ts";
import {
  authenticate,
  type Caller,
  callerFor,
  type Errand,
  type ErrandReply,
  findReply,
  type Handler,
  NotedRefusal,
  noteUse,
  type Ports,
  type Replay,
  storeReply,
  type Tx,
  UNWRITTEN,
} from "../kernel/index.ts";
import type { Runtime } from "../kernel/runtime.ts";
import { authorizeTarget, checkRole } from "./authorize.ts";
import { HANDLERS } from "./handlers.ts";
import { createRateLimit } from "./rate-limit.ts";

/** A reply, or an errand for the shell, which then calls again with the errand's reply. */
type Dispatched = Reply | { readonly errand: Errand };

export type Dispatch = (envelope: Envelope, errand?: { reply: ErrandReply }) => Dispatched;

type Step =
  | { readonly errand: Errand }
  | { readonly replayed: string }
  | { caller: Caller; handler: Handler; result: unknown; replay: Replay | undefined };

export function createDispatch(runtime: Runtime, ports: Ports): Dispatch {
  const handlers = new Map<string, Handler>(HANDLERS.map((each) => [each.operation.name, each]));
  const countCall = createRateLimit();

  function run(outer: Tx, envelope: Envelope, errand?: { reply: ErrandReply }): Step {
    const token = authenticate(outer, envelope.token);
    const handler = handlers.get(envelope.operation);
    const caller = callerFor(outer, token, envelope.origin, handler?.operation ?? {});
    const tx = { ...outer, caller };
    if (caller.launch !== undefined && !errand) countCall(caller.launch, tx.now);

    if (!handler) throw unknownOperation(envelope.operation);
    checkRole(tx, caller, handler);
    const input = parseInput(handler.operation.input, envelope.input);

    const replay = replayOf(tx, caller, handler, envelope, input);
    const replayed = replay && findReply(tx, replay);
    if (replayed !== undefined) return { replayed };

    const value = authorizeTarget(tx, caller, handler, input);
    if (handler.errand && !errand) {
      return { errand: handler.errand(tx, value, input, replay?.key ?? envelope.requestId) };
    }
    noteUse(tx, token);
    const isRoutine = handler.operation.effect === "read" || caller.role === "machine";
    if (!isRoutine) tx.effects.topics.add("workspace");
    return { caller, handler, replay, result: handler.run(tx, value, input, errand?.reply) };
  }

  function answer(envelope: Envelope, errand?: { reply: ErrandReply }): Dispatched {
    const step = runtime.transact(null, (tx) => run(tx, envelope, errand));
    if ("errand" in step) return step;
    if ("replayed" in step) return { ok: true, json: step.replayed };

    const { caller, handler, result, replay } = step;
    if (typeof result !== "function" && !replay) return { ok: true, json: JSON.stringify(result) };

    try {
      runtime.drain();
      return runtime.transact(caller, (tx) => {
        const json = JSON.stringify(typeof result === "function" ? result(tx) : result);
        if (replay) storeReply(tx, replay, handler.operation.hasSecret ? null : json);
        return { ok: true, json };
      });
    } catch (error) {
      // The write has committed, so a retry must not make it again. A refusal did not act.
      if (replay && !(error instanceof Refusal))
        runtime.transact(null, (tx) => storeReply(tx, replay, UNWRITTEN));
      throw error;
    }
  }

  return (envelope, errand) => {
    try {
      return answer(envelope, errand);
    } catch (error) {
      if (error instanceof NotedRefusal) runtime.transact(null, error.aftermath);
      if (error instanceof Refusal) return { ok: false, error: error.toJSON() };
      ports.reportBug(error, `request ${envelope.requestId}`);
      const message = `Sluice failed on this call. The server's log has the cause under the request id ${envelope.requestId}.`;
      return { ok: false, error: { code: "internal", message } };
    }
  };
}

/** A machine's calls are idempotent by design, and too many to store. */
function replayOf(
  tx: Tx,
  caller: Caller,
  { operation }: Handler,
  { idempotencyKey }: Envelope,
  input: unknown,
): Replay | undefined {
  if (!idempotencyKey || operation.effect === "read" || caller.role === "machine") return undefined;
  return {
    key: `${caller.token.slice(0, 16)} ${idempotencyKey}`,
    fingerprint: tx.ports.sha256(operation.name + JSON.stringify(input)),
  };
}

function unknownOperation(name: string): Refusal {
  const message = `There is no operation named ${name.slice(0, 80)}. /v1/openapi.json lists them all.`;
  return new Refusal("unknown_operation", message);
}
