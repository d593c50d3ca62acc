import * as operations from "../../../contract/operations/batches.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { planBatch } from "../../../packets/schedule.ts";
import {
  askHost,
  cancelJobs,
  findProfile,
  listLinkedMachines,
  projectHolds,
} from "../../core/machines/index.ts";
import {
  listProjects,
  type Project,
  projectTarget,
  resolveModel,
  splitModel,
} from "../../core/projects/index.ts";
import { endTask, isOpen, starting, taskReply } from "../../core/tasks/index.ts";
import {
  actorOf,
  assertFound,
  handler,
  listed,
  plural,
  record,
  type Target,
  type Tx,
} from "../../kernel/index.ts";
import { halt, resume } from "./halting.ts";
import {
  findIntegration,
  inspectRequest,
  integrate,
  mayBeProtected,
  objectionTo,
} from "./integration.ts";
import { describeProblem, readRequest } from "./planning.ts";
import { having, idsOf, isLaunched, listStandings } from "./standing.ts";
import { type Batch, batches, findNewestBatch, getBatch, ownerOf } from "./store.ts";
import { intervene } from "./supervision.ts";
import { describeBatch } from "./view.ts";

const SHOWN_PROBLEMS = 200;

function targetOf(tx: Tx, { project }: { project?: string }): Target<Project> {
  if (project !== undefined) return projectTarget(tx, { project });
  const [only, ...others] = listProjects(tx);
  if (only && others.length === 0) return projectTarget(tx, { project: only.id });
  if (!only)
    throw new Refusal(
      "project_not_found",
      "There is no project yet. Run `sluice init` in a repository.",
    );
  throw new Refusal(
    "invalid_input",
    `Name a project: ${listed(
      [only, ...others].map(({ name }) => name),
      20,
    )}.`,
  );
}

/** A refusal thrown from a late reply keeps what the call did, such as using up a host's answer. */
function refuseLater(refusal: Refusal): () => never {
  return () => {
    throw refusal;
  };
}

function reply(project: Project, refusal?: Refusal) {
  if (refusal) return refuseLater(refusal);
  return (tx: Tx) => ({ batch: describeBatch(tx, project, findNewestBatch(tx, project.id)) });
}

function requireBatch(tx: Tx, project: Project): Batch {
  const batch = findNewestBatch(tx, project.id);
  if (batch) return batch;
  throw new Refusal(
    "wrong_state",
    `${project.name} has had no batch. Start one with \`sluice batch start\`.`,
  );
}

function inWrongState({ branch, state }: Batch, advice: string): Refusal {
  return new Refusal("wrong_state", `The batch ${branch} is ${state}. ${advice}`);
}

const plan = handler(operations.orchPlan, {
  target: targetOf,
  run(tx, project, { target }) {
    if (!project.facts) return { pending: true as const, holds: projectHolds(tx, project) };
    const read = askHost(tx, readRequest(project, project.facts.base, target));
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

/** What an earlier batch left open is dropped, which keeps its work under refs. */
function supersede(tx: Tx, earlier: Batch): void {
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
      `${listed(idsOf(orphans))} of ${earlier.branch} still run. Resume that batch, or abort it with \`hard\`.`,
    );
  }
  for (const { task } of standings)
    if (isOpen(task)) endTask(tx, task, "dropped", "A new batch was started.");
}

const start = handler(operations.orchStart, {
  target: targetOf,
  run(tx, project, { target }) {
    const earlier = findNewestBatch(tx, project.id);
    if (earlier) supersede(tx, earlier);
    refuseUnknownModels(tx, project);
    starting.of(tx, { name: `a batch in ${project.name}` });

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
      operator,
      branch: `orch/${slug}-${id}`,
      base: null,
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

const status = handler(operations.orchStatus, {
  target: targetOf,
  run: (tx, project) => reply(project)(tx),
});

const pause = handler(operations.orchPause, {
  target: targetOf,
  run(tx, project) {
    const batch = requireBatch(tx, project);
    if (batch.state !== "running")
      throw inWrongState(batch, "Only one whose packets are running can be paused.");
    halt(tx, batch, "paused");
    record(tx, "batch_changed", `The batch ${batch.branch} was paused.`);
    return reply(project);
  },
});

const resumeBatch = handler(operations.orchResume, {
  target: targetOf,
  run(tx, project, { force = false }) {
    const batch = requireBatch(tx, project);
    if (!["paused", "stopped", "failed"].includes(batch.state))
      throw inWrongState(batch, "There is nothing to resume.");
    if (listStandings(tx, batch).length === 0)
      throw inWrongState(batch, "It was never planned. Start a new one.");
    if (findIntegration(tx, batch))
      throw inWrongState(batch, "Its branch is integrated already. Start a new one.");
    if (batch.state !== "paused" && !force) throw inWrongState(batch, "Resume it with `force`.");
    const intervention = { action: "resume", isDestructive: false };
    return reply(
      project,
      intervene(tx, batch, intervention, () => resume(tx, batch, { force })),
    );
  },
});

const abort = handler(operations.orchAbort, {
  target: targetOf,
  run(tx, project, { hard }) {
    const batch = requireBatch(tx, project);
    const isOver =
      ["completed", "failed", "stopped"].includes(batch.state) && batch.ended_at !== null;
    if (isOver) throw inWrongState(batch, "There is nothing to abort.");
    function stop(): void {
      cancelJobs(tx, ownerOf(batch));
      const graceMs = hard ? 0 : (batch.config?.abort_grace_period ?? 0) * 1_000;
      if (batch.config !== null && batch.planned === null)
        halt(tx, batch, "stopped", tx.now + graceMs);
      else batches.update(tx, batch, { state: "stopped", planned: null, ended_at: tx.now });
      record(tx, "batch_changed", `The batch ${batch.branch} was aborted.`);
    }
    return reply(project, intervene(tx, batch, { action: "abort", isDestructive: true }, stop));
  },
});

function requireIntegrable(
  tx: Tx,
  project: Project,
  { branch, force }: { branch?: string; force?: boolean },
): Batch {
  const batch =
    branch === undefined
      ? requireBatch(tx, project)
      : batches.find(tx, "WHERE project = ? AND branch = ?", project.id, branch);
  if (!batch)
    throw new Refusal("not_found", `No batch of ${project.name} has the branch ${branch}.`);
  if (batch.ended_at === null)
    throw inWrongState(batch, "Wait until its packets have ended, or abort it.");
  if (having(listStandings(tx, batch), "succeeded").length === 0)
    throw inWrongState(batch, "No packet of it has landed.");
  const earlier = findIntegration(tx, batch);
  if (earlier)
    throw inWrongState(batch, `The task ${earlier.name} integrates it, and is ${earlier.state}.`);
  if (force) return batch;
  if (batch.state !== "completed")
    throw inWrongState(batch, "Resume it, or integrate what has landed with `force`.");
  if (batch.base === project.base) return batch;
  throw inWrongState(
    batch,
    `It began from ${batch.base}, but the base is now ${project.base}. Use \`force\` to integrate it there.`,
  );
}

const integrateBatch = handler(operations.orchIntegrate, {
  target: targetOf,
  run(tx, project, input) {
    const { mode = "fast-forward" } = input;
    const batch = requireIntegrable(tx, project, input);
    const base = assertFound(project.base ?? batch.base, "a base");
    const seen = askHost(tx, inspectRequest(project, batch, base));
    if ("pending" in seen) return seen;
    const objection = objectionTo(batch, base, mode, seen.facts);
    if (objection) return refuseLater(new Refusal("wrong_state", objection));

    cancelJobs(tx, ownerOf(batch));
    // What it left undone goes with its branch, so a new batch may start.
    if (batch.state === "paused") batches.update(tx, batch, { state: "stopped" });
    const task = integrate(tx, batch, base, mode, actorOf(tx));
    const warnings = [
      mode !== "pr" &&
        mayBeProtected(project) &&
        `${base} may be protected, and refuse a direct push. The mode pr opens a pull request.`,
      mode === "pr" &&
        !project.policy.forge &&
        "The project has no forge, so the branch lands like any task's, with no pull request.",
    ].flatMap((warning) => warning || []);
    return (after) => ({
      batch: describeBatch(after, project, getBatch(after, batch.id)),
      ...taskReply(task)(after),
      warnings,
    });
  },
});

export const handlers = [plan, start, status, pause, resumeBatch, abort, integrateBatch];
