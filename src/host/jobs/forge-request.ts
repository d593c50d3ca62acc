import type { ForgeRequest, ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import type { Forge } from "../forges/forge.ts";
import { openForge } from "../forges/index.ts";
import { requireAllowed } from "../git/remote.ts";
import { maskSecrets } from "../secrets/find.ts";
import { HostError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

type Answer = Omit<ResultOf<"forge">, "kind">;

export async function askForge(
  context: JobContext,
  spec: SpecOf<"forge">,
): Promise<ResultOf<"forge">> {
  requireAllowed(context, spec.repository.repo);
  const forge = await openForge(spec.repository);
  if (!forge) throw new HostError(`${spec.repository.name} has no forge. Set the project's forge.`);
  await context.confirm();
  return { kind: "forge", ...(await perform(forge, spec.request)) };
}

async function perform(forge: Forge, request: ForgeRequest): Promise<Answer> {
  switch (request.action) {
    case "report":
      await forge.setVerdict(request.sha, request.state, request.summary);
      if (request.body !== null)
        await forge.editPull(request.pull, {
          title: request.title && (await maskSecrets(request.title)),
          body: await maskSecrets(request.body),
        });
      return {};
    case "describe":
      await forge.editPull(request.pull, { body: await maskSecrets(request.body) });
      return {};
    case "retarget": {
      const pull = await forge.pull(request.pull);
      const isNeeded = pull?.state === "open" && pull.base !== request.base;
      if (isNeeded) await forge.editPull(request.pull, { base: request.base });
      return {};
    }
    case "close_pull":
      if ((await forge.pull(request.pull))?.state === "open") {
        await forge.editPull(request.pull, { state: "closed" });
      }
      return {};
    case "rerun": {
      const answer = await forge.rerun(request.runs);
      return { was_rerun: answer === "started", is_too_early: answer === "too_early" };
    }
    case "read_pull":
      return { pull: (await forge.pulls([request.pull]))[0] ?? null };
  }
}
