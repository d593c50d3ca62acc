import { createHash } from "node:crypto";
import { PROTOCOL } from "../../src/contract/sync.ts";
import { formatToken } from "../../src/contract/token.ts";
import { launchResult } from "../../src/workspace/core/machines/lease.ts";
import { createRemote } from "../simulation/remote.ts";

const PROFILE = {
  engine: "claude",
  account: "a",
  fallback: null,
  steers: false,
  limited_until: null,
};
const MACHINE = {
  version: "0",
  os: "linux",
  labels: [],
  profiles: ["open", "finishing"].map((name) => ({ ...PROFILE, name })),

  slots: 20,
  isolation: "cooperative",
  loaded: null,
  low_disk: null,
};

/** A host's answer to a job, or nothing for a launch that is to stay live. */
function createHost() {
  const remote = createRemote(Date.now);
  const base_sha = remote.refs.get("main");
  const head = remote.commit([base_sha], { ...remote.files(), "a.txt": "a" });
  const repository = { is_checkout: false, has_xcode_project: false, has_forge_ci: false };
  const worktree = {
    head,
    merge_base: base_sha,
    has_changes: true,
    uncommitted: null,
  };

  return function resultOf({ kind, profile, permission_mode }) {
    if (kind === "verify") return { kind, ...repository, base: "main", base_sha, rules: null };
    if (kind === "publish")
      return {
        kind,
        outcome: { state: "published", facts: remote.describe(head, "main"), pull: null },
      };
    const isOver = profile === "finishing" && permission_mode !== "plan";
    return isOver ? { ...launchResult("completed", null), worktree } : undefined;
  };
}

/** Plays a machine over HTTP until a launch of every role is live, and gives their tokens by role. */
export async function startLaunches(workspace: string, call, { owner, machine }) {
  const resultOf = createHost();
  const held = new Map();
  let sequence = 0;

  async function settle() {
    for (let isBusy = true; isBusy; ) {
      const jobs = [...held.values()];
      const request = { protocol: PROTOCOL, sequence: ++sequence, load: 0, machine: MACHINE, jobs };
      const reply = await call(machine, "sync_machine", request);
      for (const { id, result } of jobs) if (result) held.delete(id);
      const offered = reply.jobs.filter(({ spec }) => spec);
      for (const { id, attempt, spec } of offered) {
        const token = formatToken(workspace, id.padEnd(40, "0"));
        const token_hash = createHash("sha256").update(token).digest("hex");
        held.set(id, { id, attempt, token, token_hash, result: resultOf(spec) });
      }
      isBusy = offered.length > 0;
    }
  }
  async function act(operation, input) {
    const { error } = await call(owner, operation, input);
    if (error) throw new Error(`${operation}: ${error.message}`);
    await settle();
  }
  const start = (operation, name, input = {}) =>
    act(operation, { project: "ours", name, prompt: "Work", model: "open", ...input });

  await act("add_project", { name: "ours", repo: "https://forge.test/ours.git" });
  await start("start_task", "worker");
  await start("start_task", "planner", { plan_only: true });
  await start("start_session", "chat");
  await start("start_session", "reader", { read_only: true });
  for (const name of ["reviewed", "handed", "judged"])
    await start("start_task", name, { model: { implement: "finishing", review: "open" } });
  await act("start_handoff", { task: "handed", model: "open" });
  await act("start_final_review", { task: "judged", model: "open" });
  for (const kind of ["tech", "docs"]) {
    await act("create_lead", { kind, model: "open" });
    await act("send", { session: kind, message: "Hello" });
  }

  const tokens = {};
  for (const { token } of held.values()) {
    const { role } = await call(token, "whoami");
    if (role) tokens[role] = token;
  }
  return tokens;
}
