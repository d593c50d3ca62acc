import { phrase } from "../contract/phrase.ts";
import { directoryStub } from "../../durable-objects/environment.ts";
import { theLimit } from "../contract/limits.ts";
import { Refusal } from "../contract/refusal.ts";
import type { Call } from "./call.ts";

/** Counts something that needs no token, and refuses an address that does it too often. */
export async function countAttempt(c: Call, kind: "sign-in" | "register"): Promise<string> {
  // Only Cloudflare can be trusted to set this. On a server of one's own, all callers share a count.
  const address = (c.env.SLUICE_HOSTS === undefined && c.req.header("cf-connecting-ip")) || "any";
  const key = `${kind} ${address}`;
  const retry_after_ms = await directoryStub(c.env).beginSignIn(key);
  if (retry_after_ms === 0) return key;
  const message = phrase`Past ${theLimit("failed_sign_ins_per_minute")}. Wait a minute.`;
  throw new Refusal("rate_limited", message, { retry_after_ms });
}

/** Runs a sign-in. An address with too many failures is refused before its secret is looked at. */
export async function throttled<Result>(c: Call, signIn: () => Promise<Result>): Promise<Result> {
  const key = await countAttempt(c, "sign-in");
  const result = await signIn();
  await directoryStub(c.env).forgiveSignIn(key);
  return result;
}
