import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import type { JobSpec, LaunchSpec, ResultOf } from "../../src/contract/jobs/index.ts";
import { type Assignment, type HeldJob, SyncRequest } from "../../src/contract/sync.ts";
import { TranscriptEntry } from "../../src/contract/transcript.ts";
import { saveLink } from "../../src/host/home/links.ts";
import { serveOnLoopback } from "./loopback.ts";
import { until } from "./sandbox.ts";

export const newId = () => randomBytes(6).toString("hex");

export const LAUNCH: Omit<LaunchSpec, "place" | "profile" | "session"> = {
  kind: "launch",
  role: "worker",
  name: "the-task",
  model: null,
  reasoning_effort: null,
  permission_mode: "strict",
  view: "chat",
  is_urgent: false,
  budget_usd: null,
  session_ref: null,
  brief: "The brief.",
  context: "The context.",
  prompt: "The prompt.",
  timeout_ms: 60_000,
  stall_ms: 60_000,
};

/**
 * The far end of the host protocol, driven by hand. It gives a real host exactly the job, and the
 * lost message, that a test is about. Its one MCP tool is `report`.
 */
export async function startStandInWorkspace(home: string) {
  const assigned = new Map<string, Assignment>();
  const outcomes = new Map<string, HeldJob>();
  const workspace = {
    /** `request` loses each sync on its way here, and `reply` loses each answer. */
    loses: undefined as "request" | "reply" | undefined,
    lingering: [] as string[],
    syncs: [] as SyncRequest[],
    transcripts: new Map<string, TranscriptEntry[]>(),
    toolCalls: [] as { token: string; input: unknown }[],
    permissions: [] as { tool: string; detail: string }[],
    decide: (_detail: string) => "allow",

    assign(spec: JobSpec, attempt = 1, id = newId()) {
      assigned.set(id, { id, attempt, spec });
      ring();
      return id;
    },
    /** Resolves once the host has acted on it, which its next sync but one shows. */
    async deliver(id: string, change: Pick<Assignment, "stop" | "messages">) {
      Object.assign(assigned.get(id) ?? {}, change);
      await workspace.exchange(2);
    },
    async exchange(syncs: number) {
      const target = workspace.syncs.length + syncs;
      await until(() => {
        ring();
        return workspace.syncs.length >= target;
      });
    },
    withdraw(id: string) {
      assigned.delete(id);
      ring();
    },
    outcome: (id: string) => until(() => outcomes.get(id)) as Promise<HeldJob>,
    async result<Kind extends JobSpec["kind"] = "launch">(id: string) {
      const { result, error } = await workspace.outcome(id);
      if (error) throw new Error(error.message);
      return result as ResultOf<Kind>;
    },
    perform: <Spec extends JobSpec>(spec: Spec, attempt = 1) =>
      workspace.result<Spec["kind"]>(workspace.assign(spec, attempt)),
    ring,
  };

  function sync(body: unknown) {
    const request = SyncRequest.parse(body);
    workspace.syncs.push(request);
    for (const job of request.jobs.filter(({ result, error }) => result ?? error)) {
      outcomes.set(job.id, job);
      assigned.delete(job.id);
    }
    const isHeld = (job: Assignment) =>
      request.jobs.some(({ id, attempt }) => id === job.id && attempt === job.attempt);
    const jobs = [...assigned.values()].map((job) =>
      isHeld(job) ? { ...job, spec: undefined } : job,
    );
    return {
      is_stale: false,
      sequence: request.sequence,
      jobs,
      lingering: workspace.lingering,
    };
  }

  const operations = {
    sync_machine: sync,
    append_transcript({ launch, offset, entries }) {
      const stored = workspace.transcripts.get(launch) ?? [];
      stored.splice(offset, entries.length, ...TranscriptEntry.array().parse(entries));
      workspace.transcripts.set(launch, stored);
      return { next_upload_ms: 20 };
    },
    request_permission({ tool, detail }) {
      workspace.permissions.push({ tool, detail });
      return { decision: workspace.decide(detail), text: null };
    },
    test({ id, method, params }, token) {
      const tools = [{ name: "report", description: "Report.", inputSchema: { type: "object" } }];
      if (method === "tools/call") workspace.toolCalls.push({ token, input: params.arguments });
      const result = {
        initialize: {
          protocolVersion: params?.protocolVersion,
          capabilities: { tools: {} },
          serverInfo: { name: "stand-in", version: "1" },
        },
        "tools/list": { tools },
        "tools/call": { content: [{ type: "text", text: "Reported." }] },
      }[method];
      const error = { code: -32601, message: "Unknown method." };
      return id === undefined
        ? undefined
        : { jsonrpc: "2.0", id, ...(result ? { result } : { error }) };
    },
  };

  const { server, url } = await serveOnLoopback(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const name = request.url?.split("/").at(-1) ?? "";
    const body = await text(request).catch(() => "");
    if (body === "" || workspace.loses === "request") return response.destroy();
    const reply = operations[name](JSON.parse(body), request.headers.authorization?.slice(7));
    if (name === "sync_machine" && workspace.loses === "reply") return response.destroy();
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" });
    return response.end(JSON.stringify(reply));
  });
  const sockets = new WebSocketServer({ server });
  function ring(): void {
    for (const socket of sockets.clients) socket.send("ring");
  }

  const token = `slu_test_${"0".repeat(32)}`;
  saveLink(home, {
    url,
    workspace: "test",
    machine: newId(),
    name: "test",
    token,
    is_local: false,
  });
  return workspace;
}
