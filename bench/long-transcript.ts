import { type Client, createClient, type Input } from "../src/client/index.ts";
import { PROTOCOL } from "../src/contract/sync.ts";

export type Entry = Input<"append_transcript">["entries"][number];

const UPLOAD_ITEMS = 500;

const MACHINE: Input<"sync_machine">["machine"] = {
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
  job_kinds: ["verify", "launch"],
  slots: 1,
  isolation: "cooperative",
  loaded: null,
  low_disk: null,
};

const VERIFIED = {
  kind: "verify",
  base: "main",
  base_sha: "1".repeat(40),
  is_checkout: false,
  has_xcode_project: false,
  has_forge_ci: false,
  rules: null,
} as const;

/** Adds a project, and plays a machine whose agent says a great deal in a chat. Returns the chat. */
export async function writeTranscript(
  owner: Client,
  project: string,
  items: number,
  entry: (index: number) => Entry,
): Promise<string> {
  const { code } = await owner.call("create_link_code", {});
  const { token } = await createClient({ ...owner.options, token: code }).call("link_machine", {
    name: "talker",
  });
  const machine = createClient({ ...owner.options, token });
  let sequence = 0;
  const sync = (jobs: Input<"sync_machine">["jobs"]) =>
    machine.call("sync_machine", {
      protocol: PROTOCOL,
      sequence: ++sequence,
      machine: MACHINE,
      load: 0,
      jobs,
    });

  await owner.call("add_project", { name: project, repo: "file:///never/read.git" });
  const { jobs } = await sync([]);
  await sync(jobs.map(({ id, attempt }) => ({ id, attempt, result: VERIFIED })));

  const { session } = await owner.call("start_session", { project, prompt: "Talk" });
  const launch = (await sync([])).jobs.find(({ spec }) => spec?.kind === "launch")?.id;
  if (launch === undefined) throw new Error("The chat was given no launch.");
  for (let offset = 0; offset < items; offset += UPLOAD_ITEMS) {
    const entries = Array.from({ length: UPLOAD_ITEMS }, (_, index) => entry(offset + index));
    await machine.call("append_transcript", { launch, offset, entries });
  }
  return session.id;
}
