import { WAIT } from "./jobs.ts";
import { describeWorktree, prepareWorktree } from "./worktree.ts";

/**
 * Runs a scripted agent: a function of its turn. It may return `{ outcome, reply, cost, windows,
 * until }`, where `until` keeps the launch alive until it returns true, or the launch is stopped.
 */
export function* launch(context, spec, job) {
  const { world, remote, worktrees, machine } = context;
  while (!job.isTokenSynced && !job.stop) yield WAIT;

  const { place } = spec;
  const isWorktree = place.kind === "worktree";
  const synced = isWorktree ? prepareWorktree(context, place) : null;
  const start = isWorktree
    ? worktrees.get(place.task)
    : (place.commit?.sha ?? remote.refs.get(place.base ?? "main"));
  const files = { ...remote.filesOf(start) };
  const turn = {
    ...spec,
    id: job.id,
    machine: machine.name,
    files,
    commit: start,
    token: job.token,
    /** Counts this task's launches in this role, from 1. */
    number:
      world.turns.filter(({ name, role }) => name === spec.name && role === spec.role).length + 1,
    heard: job.heard,
    call: (operation, input) => world.call(operation, input, job.token),
    try: (operation, input) => world.try(operation, input, job.token),
    say: (text) => machine.upload(job, text),
  };

  let ending = job.stop ? { outcome: "stopped" } : {};
  if (!job.stop) {
    world.turns.push(turn);
    ending = machine.agents[spec.profile](turn) ?? {};
    if (
      isWorktree &&
      spec.permission_mode !== "plan" &&
      JSON.stringify(files) !== JSON.stringify(remote.filesOf(start))
    ) {
      worktrees.set(place.task, remote.commit([start], files));
    }
    yield;
    while (ending.until && !ending.until()) {
      if (job.stop || job.isKilled) ending = { outcome: job.stop ? "stopped" : "interrupted" };
      else yield WAIT;
    }
  }
  const {
    outcome = "completed",
    reply = "",
    error = null,
    cost = 0,
    windows = [],
    uncommitted = null,
  } = ending;
  return {
    outcome,
    reply,
    error,
    windows,
    session_ref: spec.session_ref ?? `session-${job.id}`,
    usage: {
      input_tokens: cost * 1_000,
      output_tokens: cost * 100,
      cached_tokens: 0,
      cost_usd: cost,
    },
    steered: job.heard.map(({ id }) => id),
    worktree:
      isWorktree && worktrees.has(place.task)
        ? describeWorktree(context, place, { synced, uncommitted, ignored: ending.ignored })
        : null,
  };
}
