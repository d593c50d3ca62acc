import type { JobResult, JobSpec } from "../../contract/jobs/index.ts";
import { withMending } from "../git/mend.ts";
import { audit } from "./audit.ts";
import { createBranch, inspect } from "./branches.ts";
import { build } from "./build.ts";
import { check, prove } from "./check.ts";
import { clean } from "./clean.ts";
import { collect, look } from "./collect.ts";
import type { JobContext } from "./context.ts";
import { diff } from "./diff.ts";
import { askForge } from "./forge-request.ts";
import { askTracker, watchTracker } from "./issues.ts";
import { discard, land } from "./land.ts";
import { checkMessage } from "./message.ts";
import { preview, stopPreview } from "./preview.ts";
import { publish } from "./publish.ts";
import { pushKept } from "./push-kept.ts";
import { sweep } from "./sweep.ts";
import { refresh } from "./refresh.ts";
import { verify } from "./verify.ts";
import { watch } from "./watch.ts";

/** Any job but a launch. Each is safe to repeat, so a host that restarts just does it again. */
export type RepeatableSpec = Exclude<JobSpec, { kind: "launch" }>;

export function performJob(context: JobContext, spec: RepeatableSpec): Promise<JobResult> {
  const { repository } = "place" in spec ? spec.place : spec;
  return withMending(context, repository, () => perform(context, spec));
}

async function perform(context: JobContext, spec: RepeatableSpec): Promise<JobResult> {
  switch (spec.kind) {
    case "verify":
      return verify(context, spec);
    case "publish":
      return publish(context, spec);
    case "inspect":
      return inspect(context, spec);
    case "refresh":
      return refresh(context, spec);
    case "branch":
      return createBranch(context, spec);
    case "check":
      return check(context, spec);
    case "proof":
      return prove(context, spec);
    case "message":
      return checkMessage(context, spec);
    case "preview":
      return preview(context, spec);
    case "audit":
      return audit(context, spec);
    case "collect":
      return collect(context, spec);
    case "look":
      return look(context, spec);
    case "clean":
      return stopPreview(spec.task).then(() => clean(context, spec));
    case "sweep":
      return sweep(context, spec);
    case "push_kept":
      return pushKept(context, spec);
    case "diff":
      return diff(context, spec);
    case "build":
      return build(context, spec);
    case "land":
      return land(context, spec);
    case "discard":
      return discard(context, spec);
    case "watch":
      return watch(context, spec);
    case "forge":
      return askForge(context, spec);
    case "tracker":
      return watchTracker(context, spec);
    case "issue":
      return askTracker(context, spec);
    case "read_packets":
      return (await import("../packets/read.ts")).readPackets(context, spec);
  }
}
