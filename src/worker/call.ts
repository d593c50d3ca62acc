import { phrase } from "../contract/phrase.ts";
import type { Context } from "hono";
import { type Environment, workspaceStub } from "../../durable-objects/environment.ts";
import { describeError, log } from "../../durable-objects/ports.ts";
import { objectRefusal } from "../../durable-objects/storage-failure.ts";
import type { Reply } from "../contract/envelope.ts";
import { type Input, OPERATIONS, type OperationName, type Output } from "../contract/index.ts";
import { LIMITS, theLimit } from "../contract/limits.ts";
import { REFUSAL_STATUS, Refusal, type RefusalBody, unauthorized } from "../contract/refusal.ts";
import { workspaceOfToken } from "../contract/token.ts";

export interface App {
  Bindings: Environment;
  Variables: { requestId: string };
}
export type Call = Context<App>;

export function bearerOf(c: Call): string | undefined {
  return /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
}

/** Refuses before any object is woken, and in the same words as the object would. */
export function requireToken(token: string | undefined, workspace: string): string {
  if (token === undefined || workspaceOfToken(token) !== workspace) throw unauthorized();
  return token;
}

function tooLarge(): Refusal {
  return new Refusal("too_large", phrase`The request is larger than ${theLimit("request_bytes")}.`);
}

/** Reads a body up to the limit, and no further. */
export async function readBody(request: Request): Promise<Uint8Array> {
  const declared = request.headers.get("content-length");
  if (Number(declared) > LIMITS.request_bytes) throw tooLarge();
  if (declared !== null) return request.bytes();

  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body ?? []) {
    bytes += chunk.length;
    if (bytes > LIMITS.request_bytes) throw tooLarge();
    chunks.push(chunk);
  }
  return new Blob(chunks).bytes();
}

export async function readText(request: Request): Promise<string> {
  return new TextDecoder().decode(await readBody(request));
}

export interface Invocation {
  readonly workspace: string;
  readonly token: string;
  readonly operation: string;
  readonly input: string;
  readonly idempotencyKey?: string;
}

const LOGGED = new Set<string>(
  OPERATIONS.filter(({ effect, roles }) => effect !== "read" && !roles.includes("machine")).map(
    ({ name }) => name,
  ),
);

export interface Caller {
  readonly env: Environment;
  readonly origin: string;
  readonly requestId: string;
}

export function callerOf(c: Call): Caller {
  return { env: c.env, origin: new URL(c.req.url).origin, requestId: c.get("requestId") };
}

/** The one way from any surface to an operation. */
export async function invoke(
  { env, origin, requestId }: Caller,
  { workspace, ...call }: Invocation,
): Promise<Reply> {
  const startedAt = Date.now();
  const reply = await workspaceStub(env, workspace)
    .call({ ...call, origin, requestId })
    .catch((error: unknown): Reply => {
      const refusal = objectRefusal(error, env);
      if (refusal === undefined) throw error;
      log("error", { request_id: requestId, workspace, error: describeError(error) });
      return { ok: false, error: refusal.toJSON() };
    });
  if (LOGGED.has(call.operation)) {
    const status = reply.ok ? 200 : REFUSAL_STATUS[reply.error.code];
    const code = reply.ok ? undefined : reply.error.code;
    log("info", {
      request_id: requestId,
      workspace,
      operation: call.operation,
      status,
      code,
      ms: Date.now() - startedAt,
    });
  }
  return reply;
}

/** For the Worker's own use of an operation: its result, or its refusal thrown. */
export async function ask<Name extends OperationName>(
  caller: Caller,
  token: string,
  operation: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  const workspace = workspaceOfToken(token);
  if (workspace === undefined) throw unauthorized();
  const reply = await invoke(caller, { workspace, token, operation, input: JSON.stringify(input) });
  if (!reply.ok) throw Refusal.from(reply.error);
  return JSON.parse(reply.json);
}

export function refusalResponse(error: RefusalBody): Response {
  const headers = new Headers();
  if (error.retry_after_ms !== undefined)
    headers.set("retry-after", String(Math.ceil(error.retry_after_ms / 1_000)));
  if (error.code === "unauthorized") headers.set("www-authenticate", "Bearer");
  return Response.json({ error }, { status: REFUSAL_STATUS[error.code], headers });
}
