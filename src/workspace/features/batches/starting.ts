import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { plural } from "../../../contract/words.ts";
import { planBatch } from "../../../packets/schedule.ts";
import {
  askHost,
  findProfile,
  listLinkedMachines,
  projectHolds,
} from "../../core/machines/index.ts";
import { type Project, resolveModel, splitModel } from "../../core/projects/index.ts";

import { admitStart, callingRequester } from "../../core/work/index.ts";
import { actorOf, callerOf, handler, listed, type Tx } from "../../kernel/index.ts";
import { refuseLater, reply, targetOf } from "./calls.ts";
import { describeProblem, readRequest } from "./planning.ts";
import { idsOf, isLaunched, listStandings } from "./standing.ts";
import { type Batch, batches, findLastBegun, findNewestBatch } from "./store.ts";

const SHOWN_PROBLEMS = 200;

const plan = handler(operations.orchPlan, {
  target: targetOf,
  run(tx, project, { target, call_id = "" }) {
    if (!project.facts) return { pending: true as const, holds: projectHolds(tx, project) };
    const request = readRequest(project, project.facts.base, target);
    // What was read for another call may be older than this one.
    const read = askHost(tx, {
      ...request,
      key: `${request.key} ${callerOf(tx).token} ${call_id}`,
    });
    if ("pending" in read) return read;

    const { packets, problems, warnings, config } = read;
    if (problems.length > 0) {
      const lines = [
        `The plan has ${plural(problems.length, "problem")}:`,
        ...problems.slice(0, SHOWN_PROBLEMS).map(describeProblem),
        ...warnings,
      ];
      return refuseLater(new Refusal("plan_invalid", lines.join("\n"), { problems }));
    }
    const described = packets.map(
      ({ needs: _needs, boxes: _boxes, context: _context, ...packet }) => ({
        ...packet,
        steps: packet.steps.length,
      }),
    );
    return { packets: described, ...planBatch(packets, config), warnings };
  },
});

function refuseUnknownModels(tx: Tx, project: Project): void {
  const machines = listLinkedMachines(tx).filter(({ report }) => report !== null);
  const unknown = (["implement", "review"] as const).flatMap((role) => {
    const { profile } = splitModel(resolveModel(tx, project, null, role));
    const isKnown =
      machines.length === 0 || machines.some((machine) => findProfile(machine, profile));
    return isKnown ? [] : `${profile ?? "any profile"} (${role})`;
  });
  if (unknown.length === 0) return;
  throw new Refusal(
    "invalid_input",
    `No machine has ${unknown.join(" or ")}. Add it to a host.json, or change the project's model.`,
  );
}

function refuseWhileActive(tx: Tx, earlier: Batch): void {
  if (!["stopped", "failed", "completed"].includes(earlier.state)) {
    throw new Refusal(
      "batch_active",
      `The batch ${earlier.branch} is ${earlier.state}. Let it complete, or abort it.`,
    );
  }
  const standings = listStandings(tx, earlier);
  const orphans = standings.filter(
    ({ task }) => task.state === "landing" || (task.state !== "merged" && isLaunched(tx, task)),
  );
  if (orphans.length > 0) {
    throw new Refusal(
      "batch_active",
      phrase`${listed(idsOf(orphans))} of ${earlier.branch} still run. Resume that batch, or abort it with \`hard\`.`,
    );
  }
}

const start = handler(operations.orchStart, {
  target: targetOf,
  run(tx, project, { target, packets = null }) {
    for (const earlier of [findNewestBatch(tx, project.id), findLastBegun(tx, project.id)])
      if (earlier) refuseWhileActive(tx, earlier);
    refuseUnknownModels(tx, project);
    admitStart(tx, `a batch in ${project.name}`);

    const [id, operator] = [tx.newId(), actorOf(tx)];
    const slug =
      operator
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join("-")
        .slice(0, 40) ?? "operator";
    batches.append(tx, {
      id,
      project: project.id,
      target,
      expected: packets,
      operator,
      requested_by: callingRequester(tx),
      branch: `orch/${slug}-${id}`,
      base: null,
      fork: null,
      state: "launching",
      config: null,
      planned: null,
      wave: 1,
      errors: [],
      warnings: [],
      kill_at: null,
      summary: null,
      integration: null,
      wants_integration: false,
      created_at: tx.now,
      ended_at: null,
    });
    tx.touch("batch", id);
    return reply(project);
  },
});

export const startingHandlers = [plan, start];
