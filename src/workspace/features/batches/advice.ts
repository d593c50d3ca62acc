import type { Batch as BatchView } from "../../../contract/views/batches.ts";
import { plural } from "../../../contract/words.ts";
import { CONFIG_FILE } from "../../../packets/config.ts";
import { askHost, projectHolds } from "../../core/machines/index.ts";
import type { Project } from "../../core/projects/index.ts";
import { listed, type Tx } from "../../kernel/index.ts";
import { findIntegration, obstacleToIntegration } from "./integration.ts";
import { readRequest } from "./planning.ts";
import { type Batch, findNewestBatch } from "./store.ts";

type Advice = Pick<BatchView, "situation" | "advice">;

const WRITE_PACKETS = "Write packets with `sluice batch new`, and commit them.";

/** With no batch to act on, the situation is left open, for `adviseBetweenBatches`. */
export function adviseOn(tx: Tx, batch: Batch | undefined): Advice {
  const between = (advice: string): Advice => ({ situation: null, advice });
  const active = (advice: string): Advice => ({ situation: "active-batch", advice });
  const completed = (advice: string): Advice => ({ situation: "completed-batch", advice });
  if (!batch) return between("No batch has run here.");

  const integration = findIntegration(tx, batch);
  const isNewest = findNewestBatch(tx, batch.project)?.id === batch.id;
  if (integration?.state === "merged")
    return (isNewest ? between : completed)(`It is on ${integration.base}.`);
  if (integration)
    return completed(`It is going through the gates: \`sluice show ${integration.id}\`.`);
  if (!isNewest) return completed(adviseOnEarlier(tx, batch));
  switch (batch.state) {
    case "completed":
      return completed(`\`sluice batch integrate\` takes it through the gates to ${batch.base}.`);
    case "paused":
      return active("`sluice batch resume` goes on, and reruns what failed.");
    case "stopped":
      return active(
        "`sluice batch resume --force` goes on. A new batch drops this one's open packets.",
      );
    case "failed":
      return between("Mend what its errors name, and commit that.");
    default:
      return active("`sluice batch status --watch` follows it.");
  }
}

function adviseOnEarlier(tx: Tx, batch: Batch): string {
  if (obstacleToIntegration(tx, batch))
    return "Nothing of it landed, and a newer batch followed it.";
  const force = batch.state === "completed" ? "" : " --force";
  return `\`sluice batch integrate --branch ${batch.branch}${force}\` takes what landed through the gates.`;
}

/** What could come next depends on the packets that the base holds now, which a host must read. */
export function adviseBetweenBatches(tx: Tx, project: Project, view: BatchView): BatchView {
  const advise = (situation: Advice["situation"], next: string) => ({
    ...view,
    situation,
    advice: `${view.advice} ${next}`,
  });
  const read = project.facts
    ? askHost(tx, readRequest(project, project.facts.base, ""))
    : { pending: true, holds: projectHolds(tx, project) };
  if ("pending" in read)
    return { ...advise(null, "Ask again to hear of pending packets."), holds: read.holds };

  const { backlog, has_config } = read;
  if (backlog.length > 0) {
    const total = backlog.reduce((sum, { packets }) => sum + packets, 0);
    const folders = listed(backlog.map(({ folder }) => folder));
    const next =
      "`sluice batch plan FOLDER` shows the waves, and `sluice batch start FOLDER` runs them.";
    return advise("pending-tasks", `Pending: ${plural(total, "packet")}, in ${folders}. ${next}`);
  }
  if (has_config) return advise("no-tasks", `No packet is pending. ${WRITE_PACKETS}`);
  const setUp = `To name areas or change the defaults, add ${CONFIG_FILE}.`;
  return advise(
    "no-config",
    `No packet is pending, and there is no config. ${WRITE_PACKETS} ${setUp}`,
  );
}
