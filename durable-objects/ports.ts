import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { redact } from "../src/contract/redact.ts";
import type { Ports } from "../src/workspace/index.ts";
import type { Environment } from "./environment.ts";
import { hasViewers } from "./sockets.ts";
import { storageRefusal } from "./storage-failure.ts";

/** Crockford's base 32: no letter that can be misread when an id is typed. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

export function hash(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text)));
}

export function sign(key: string, message: string | Uint8Array): string {
  const bytes = typeof message === "string" ? utf8ToBytes(message) : message;
  return bytesToHex(hmac(sha256, utf8ToBytes(key), bytes));
}

/** Compares hashes, so the time it takes says nothing about the secret. */
export function isSameSecret(given: string, expected: string): boolean {
  return hash(given) === hash(expected);
}

export function randomText(length: number): string {
  return Array.from(
    crypto.getRandomValues(new Uint8Array(length)),
    (byte) => ALPHABET[byte % 32],
  ).join("");
}

/** One line of JSON. Inputs and tokens are never among the fields. */
export function log(
  level: "info" | "error",
  fields: Record<string, string | number | undefined>,
): void {
  console[level](JSON.stringify({ time: new Date().toISOString(), level, ...fields }));
}

/** For the log, which is kept. An error's message may quote the value that caused it. */
export function describeError(error: unknown): string {
  return redact(error instanceof Error ? (error.stack ?? error.message) : String(error));
}

export function realPorts(env: Environment, workspace: string, ctx: DurableObjectState): Ports {
  return {
    workspace,
    hasViewers: () => hasViewers(ctx),
    build: env.SLUICE_BUILD ?? "",
    now: () => Date.now(),
    random: randomText,
    sha256: hash,
    derive: (label) => sign(env.SLUICE_SECRET ?? "", `${workspace} ${label}`),
    reportBug(error, context) {
      log("error", { workspace, context, error: describeError(error) });
      // Failing storage is no fault of the task in hand. The whole turn is undone, and its caller told.
      if (storageRefusal(error)) ctx.abort(String(error));
    },
  };
}
