import type { SetAside } from "../../contract/jobs/index.ts";
import { redact } from "../../contract/redact.ts";
import { shorten } from "../wording/text.ts";
import type { Mirror } from "./mirror.ts";

/** Puts a commit of the mirror under a ref of its own, and has the user told of it. */
export async function setAside(
  mirror: Mirror,
  task: string,
  sha: string,
  reason: string,
  more: Pick<SetAside, "has_ignored"> = {},
): Promise<void> {
  const ref = `refs/sluice/kept/${task}/${sha}`;
  await mirror.git(["update-ref", ref, sha]);
  announce(mirror, task, ref, reason, more);
}

export function announce(
  { context, folder }: Mirror,
  task: string,
  ref: string,
  reason: string,
  more: Pick<SetAside, "has_ignored"> = {},
): void {
  context.setAside.push({
    task,
    ref,
    repository: folder,
    reason: shorten(redact(reason), 1_000),
    ...more,
  });
}
