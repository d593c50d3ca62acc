// A preview outlives the job that starts it. It ends when nobody has used it for a while.
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Commit, ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { HOUR_MS, MINUTE_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { openMirror } from "../git/mirror.ts";
import { runTrial } from "../testing/trial.ts";
import type { JobContext } from "./context.ts";

const IDLE_MS = 15 * MINUTE_MS;
const LONGEST_MS = 12 * HOUR_MS;
const LISTENS_WITHIN_MS = 2 * MINUTE_MS;
const MOST_PREVIEWS = 4;
const POLL_MS = 100;

type Spec = SpecOf<"preview">;
type Outcome = Omit<ResultOf<"preview">, "kind">;

interface Preview {
  readonly of: string;
  readonly outcome: Promise<Outcome>;
  stop(): Promise<unknown>;
}

/** By task, oldest first. */
const previews = new Map<string, Preview>();

export async function preview(context: JobContext, spec: Spec): Promise<ResultOf<"preview">> {
  const { task, commit, command, repository } = spec;
  const of = `${commit?.sha} ${command}`;
  if (previews.get(task)?.of !== of) await previews.get(task)?.stop();
  if (!commit) return { kind: "preview", port: null, log: "" };
  if (repository.network && context.sandbox.confiner && process.platform === "linux")
    return {
      kind: "preview",
      port: null,
      log: "The project limits its `network`, which also keeps your browser out of the sandbox.",
    };

  if (!previews.has(task) && previews.size >= MOST_PREVIEWS)
    await previews.values().next().value?.stop();
  const running = previews.get(task) ?? { of, ...serve(context, spec, commit) };
  previews.set(task, running);
  return { kind: "preview", ...(await running.outcome) };
}

export async function stopPreview(task: string): Promise<void> {
  await previews.get(task)?.stop();
}

export async function stopPreviews(): Promise<void> {
  await Promise.all([...previews.keys()].map(stopPreview));
}

function serve(job: JobContext, spec: Spec, commit: Commit): Omit<Preview, "of"> {
  const ending = new AbortController();
  const context = { ...job, key: `preview-${spec.task}`, signal: ending.signal };
  const appPort = context.ports.reserve(context.key);
  let deadline = Number.POSITIVE_INFINITY;

  async function runApp(): Promise<string> {
    const mirror = await openMirror(context, spec.repository);
    await mirror.require(commit);
    const terms = { ...spec, commit, timeout_ms: LONGEST_MS, reports: [], flaky: null };
    const onStep = (step: string) =>
      step === "check" && (deadline = Date.now() + LISTENS_WITHIN_MS);
    const { log } = await runTrial(mirror, terms, commit, {
      only: [],
      onStep,
      variables: { CI: "" },
    });
    return log || "The preview command ended, and printed nothing.";
  }
  const ended = runApp()
    .catch(messageOf)
    .finally(() => {
      ending.abort();
      context.ports.release(context.key);
      previews.delete(spec.task);
    });
  function stop(): Promise<string> {
    ending.abort();
    return ended;
  }

  async function open(): Promise<Outcome> {
    while (!ending.signal.aborted && Date.now() < deadline) {
      if (await isListening(appPort)) return { port: await openDoor(appPort, ending), log: "" };
      await sleep(POLL_MS);
    }
    const isLate = !ending.signal.aborted;
    const log = await stop();
    return {
      port: null,
      log: isLate ? "The preview command did not listen on $PORT within two minutes." : log,
    };
  }
  return { outcome: open(), stop };
}

/** Some servers listen on only one of the two loopback addresses. */
const connectTo = (port: number) => connect({ port, host: "localhost", autoSelectFamily: true });

async function isListening(port: number): Promise<boolean> {
  const socket = connectTo(port);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Browsers come through this port, which is how the host knows that the app is still in use. */
async function openDoor(appPort: number, ending: AbortController): Promise<number> {
  const idle = setTimeout(() => ending.abort(), IDLE_MS).unref();
  const door = createServer((browser: Socket) => {
    pipeline(browser, connectTo(appPort), browser, () => undefined);
    browser.on("data", () => idle.refresh());
  });
  await once(door.listen({ port: 0, host: "127.0.0.1", signal: ending.signal }), "listening");
  const address = door.unref().address();
  return typeof address === "object" && address !== null ? address.port : appPort;
}
