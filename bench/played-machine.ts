import { createHash } from "node:crypto";
import { type Client, createClient } from "../src/client/index.ts";
import { type JobResult, JobSpec } from "../src/contract/jobs/index.ts";
import { type HeldJob, type MachineReport, PROTOCOL } from "../src/contract/sync.ts";
import { httpFetch } from "../src/io/http.ts";

const REPORT: MachineReport = {
  version: "bench",
  os: "linux",
  labels: [],
  profiles: [
    {
      name: "agent",
      engine: "command",
      account: "agent",
      fallback: null,
      steers: false,
      limited_until: null,
    },
  ],

  slots: 1,
  check_slots: 1,
  isolation: "cooperative",
  loaded: null,
  low_disk: null,
};

const shaOf = (text: string) => createHash("sha1").update(text).digest("hex");

/** Node's own `fetch` would cost the benchmark more than the server spends on a call. */
export function lightly(client: Client, token: string | undefined = client.options.token): Client {
  return createClient({ ...client.options, token, fetch: httpFetch });
}

/** Links a machine that exists only as its side of the host protocol. */
export async function linkPlayedMachine(owner: Client, name: string, slots: number) {
  const { code } = await owner.call("create_link_code", {});
  const { token } = await lightly(owner, code).call("link_machine", { name });
  const client = lightly(owner, token);
  let sequence = 0;
  const sync = (jobs: HeldJob[]) =>
    client.call(
      "sync_machine",
      {
        protocol: PROTOCOL,
        sequence: ++sequence,
        machine: { ...REPORT, slots, check_slots: slots },
        load: 0,
        jobs,
      },
      { idempotencyKey: null },
    );
  return { token, client, sync };
}

/** Adds a project, and has the machine verify it. */
export async function addPlayedProject(
  owner: Client,
  machine: Awaited<ReturnType<typeof linkPlayedMachine>>,
  remote: PlayedRemote,
  name: string = "bench",
) {
  await owner.call("add_project", {
    name,
    repo: "file:///never/read.git",
    check: "true",
    review: false,
    merge: "auto",
  });
  await machine.sync([]);
  const { jobs } = await machine.sync([]);
  await machine.sync(
    jobs.map(({ id, attempt, spec }) => ({ id, attempt, result: spec && remote.perform(spec) })),
  );
}

export type PlayedRemote = ReturnType<typeof createPlayedRemote>;

/** A repository in which every job succeeds at once. It counts each task's launches and merges. */
export function createPlayedRemote() {
  let [base_sha, base_tree] = [shaOf("base"), shaOf("tree")];
  /** The tasks in each candidate. */
  const aboard = new Map<string, string[]>();
  const launches = new Map<string, number>();
  const merges = new Map<string, number>();
  const count = (counts: Map<string, number>, task: string) =>
    counts.set(task, (counts.get(task) ?? 0) + 1);

  /** Nothing, for a job that has nothing to report. */
  function perform(spec: JobSpec): JobResult | undefined {
    switch (spec.kind) {
      case "verify":
        return {
          kind: "verify",
          base: "main",
          base_sha,
          is_checkout: false,
          has_xcode_project: false,
          has_forge_ci: false,
          rules: null,
        };
      case "launch": {
        const task = spec.place.kind === "worktree" ? spec.place.task : spec.session;
        count(launches, task);
        const usage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: 0 };
        const worktree = {
          head: shaOf(task),
          merge_base: base_sha,
          has_changes: true,
          uncommitted: null,
          synced: null,
          ignored: [],
          checkpoint: null,
        };
        return {
          kind: "launch",
          outcome: "completed",
          error: null,
          reply: "Done.",
          session_ref: null,
          usage,
          unpriced: null,
          windows: [],
          steered: [],
          worktree,
        };
      }
      case "publish":
        return {
          kind: "publish",
          outcome: { state: "published", pull: null, facts: factsOf(spec.head.sha, base_sha) },
        };
      case "check":
        return {
          kind: "check",
          passed: true,
          step: "check",
          timed_out: false,
          changed: [],
          log: "",
          duration_ms: 1,
          tests: null,
          racy_files: [],
          to_prove: [],
          is_doubted: false,
          rerunnable: [],
          concerned: [],
          read_base: null,
        };
      case "build": {
        let tree = base_tree;
        const steps = spec.passengers.map(({ task }) => ({
          task,
          sha: shaOf(spec.landing + task),
          tree: (tree = shaOf(tree + task)),
        }));
        aboard.set(
          steps.at(-1)?.sha ?? "",
          steps.map(({ task }) => task),
        );
        return {
          kind: "build",
          base_sha,
          base_tree,
          is_rewritten: false,
          steps,
          left_out: [],
        };
      }
      case "land":
        for (const { task } of spec.passengers) count(merges, task);
        ({ sha: base_sha, tree: base_tree } = spec.passengers.at(-1) ?? {
          sha: base_sha,
          tree: base_tree,
        });
        return {
          kind: "land",
          state: "landed",
          reason: null,
          merged: spec.passengers.map(({ task, sha }) => ({ task, sha })),
        };
      case "look":
        return { kind: "look", edits: null };
      case "clean":
        return { kind: "clean", kept: null, unlanded: null };
      case "discard":
        return { kind: "discard" };
      default:
        return undefined;
    }
  }
  return { perform, launches, merges, aboard };
}

function factsOf(sha: string, base_sha: string) {
  return {
    sha,
    tree: shaOf(sha),
    base_sha,
    merge_base: base_sha,
    is_adrift: false,
    message: "Change a file",
    files: [{ path: `${sha}.txt`, status: "added" as const, bytes: 100 }],
    truncated: false,
    lines_added: 1,
    lines_removed: 0,
    conflicts: [],
    escaping_links: [],
    flaws: [],
    weakened_tests: [],
    has_attribution: false,
  };
}
