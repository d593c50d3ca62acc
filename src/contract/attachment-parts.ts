// What both ends of an upload must agree on. The dashboard loads this, so it uses no zod.
import { LIMITS, theLimit } from "./limits.ts";
import { phrase } from "./phrase.ts";
import { Refusal } from "./refusal.ts";

/** An empty file has one, which is empty. */
export function countParts(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / LIMITS.attachment_part_bytes));
}

export function refuseLargeFile(name: string, bytes: number): void {
  if (bytes <= LIMITS.attachment_bytes) return;
  const most = `${LIMITS.attachment_bytes / 1e6} MB`;
  throw new Refusal(
    "too_large",
    phrase`${name} is too large: an attachment may be up to ${most}, ${theLimit("attachment_bytes")}. Compress it, or attach a part of it.`,
  );
}
