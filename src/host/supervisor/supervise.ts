import { NO_USAGE } from "../../contract/cost.ts";
import { LIMITS, SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { readRecord, writeRecord } from "../disk/files.ts";
import type { Agent, Driver, Ending, Report, Turn } from "../drivers/driver.ts";
import { shareLogin } from "../logins/share.ts";
import { afterAwake, waitAwake } from "../machine/awake-time.ts";
import { REFUSAL } from "../network/protocol.ts";
import { identifyChild, type ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";
import { createRedactor } from "../secrets/redact.ts";
import { hasCode } from "../wording/host-error.ts";
import { shorten } from "../wording/text.ts";
import { startAgent } from "./agent.ts";
import { watchBudget } from "./budget.ts";
import { startClocks } from "./clocks.ts";
import { CONTROL_SIGNAL, type Control, type Exit, launchFiles, type Order } from "./order.ts";
import { askOwner } from "./permission.ts";
import { openSpool } from "./spool.ts";

/** How long an agent that has given its result may take to exit. */
const EXIT_GRACE_MS = 3 * SECOND_MS;
/** How long an interrupted agent may take to say what it has used. */
const INTERRUPT_GRACE_MS = 2 * SECOND_MS;

/** An engine may announce a tool call a moment after it began. */
const ANNOUNCEMENT_MS = SECOND_MS;
const STOPPED: Ending = { outcome: "stopped", error: null };

/** Runs one turn to its end, whatever the agent does. */
export async function supervise(order: Order, driver: Driver): Promise<Exit> {
  const files = launchFiles(order.folder);
  const redact = createRedactor(order.env, order.masked);
  const spool = openSpool(files.spool, redact);
  const report: Report = {
    reply: "",
    usage: NO_USAGE,
    meter: order.meter,
    unpriced: null,
    windows: [],
    steered: [],
  };
  for (const text of order.notices) spool.add({ kind: "notice", text });

  const complain = (error: unknown) =>
    spool.add({
      kind: "notice",
      text: `The engine's login could not be shared: ${messageOf(error)}`,
    });
  const unshares = (order.logins ?? []).map((login) => shareLogin(login, complain));

  let agent: Agent | undefined;
  let leader: ProcessIdentity | undefined;
  let sessionRef = order.session_ref;
  const saveProgress = () =>
    writeRecord(files.progress, {
      agent: leader,
      session_ref: sessionRef,
      usage: report.usage,
      meter: report.meter,
    });

  let halt: (ending: Ending) => void = () => undefined;
  const halted = new Promise<Ending>((resolve) => (halt = resolve));
  const clocks = startClocks(order, halt);

  const budget = watchBudget(order, report, halt);
  let control: Control = {};
  let deliver: Parameters<Turn["onMessage"]>[0] | undefined;
  const sent = new Set<number>();
  // A plain command is one step from start to end.
  const steps = new Set(order.engine === "command" && order.view === "chat" ? ["whole"] : []);
  function stopBetweenSteps(): void {
    if (control.stop && steps.size === 0) halt(STOPPED);
  }
  function obey(): void {
    if (control.budget_usd !== undefined) budget.set(control.budget_usd);
    if (order.engine !== "command") budget.check(steps.size > 0);
    if (control.stop === "now") halt(STOPPED);
    if (control.stop === "after_step") afterAwake(ANNOUNCEMENT_MS, stopBetweenSteps);
    if (!deliver || control.stop) return;
    for (const message of control.messages ?? []) {
      if (!sent.has(message.id)) deliver(message);
      sent.add(message.id);
    }
  }
  function readControl(): void {
    control = readRecord<Control>(files.control) ?? control;
    obey();
  }

  const turn: Turn = {
    order,
    report,
    start(argv, { isWrapped = true } = {}) {
      agent = startAgent(order, isWrapped ? [...order.wrapper, ...argv] : argv, clocks.heard);
      // A command's own errors are in its transcript already.
      if (order.engine !== "command")
        agent.child.stderr.on("data", (output: string) => {
          for (const text of output.match(REFUSAL) ?? []) spool.add({ kind: "notice", text });
        });
      leader = identifyChild(agent.child);
      saveProgress();
      return agent;
    },
    emit(entry) {
      spool.add(entry);
      if (entry.kind === "tool" || entry.kind === "tool_result") budget.check(true);
      if (entry.kind === "tool_result" && order.engine === "acp") budget.countStep();
      if (entry.kind === "tool" && entry.call) steps.add(entry.call);
      if (entry.kind === "tool_result" && steps.delete(entry.call ?? "")) stopBetweenSteps();
    },
    setUsage(usage) {
      report.usage = { ...usage, unpriced_turns: report.unpriced === null ? undefined : 1 };
      saveProgress();
      budget.check(steps.size > 0);
    },
    lacksPrice(reason) {
      report.unpriced ??= reason;
    },
    setSession(ref) {
      sessionRef = ref;
      saveProgress();
    },
    onMessage(handler) {
      deliver = handler;
      obey();
    },
    askPermission(tool, detail) {
      return clocks.excuse(askOwner(order, tool, redact(detail)));
    },
  };

  process.on(CONTROL_SIGNAL, readControl);
  process.on("SIGTERM", () => halt({ outcome: "interrupted", error: "The machine ended it." }));
  const driven = driver(turn).catch(describeCrash);
  readControl();
  const ending = await Promise.race([halted, driven]);
  deliver = undefined;

  if (agent?.interrupt && ending.outcome !== "completed")
    await Promise.race([agent.interrupt(), agent.exited, waitAwake(INTERRUPT_GRACE_MS)]);
  if (agent && ending.outcome === "completed") await letExit(agent);
  else
    await endTree({ marks: [order.mark], leaders: leader ? [leader] : [], folders: [order.cwd] });
  agent?.flush?.();
  for (const unshare of unshares) unshare();
  spool.close();
  const step_usd = budget.settle();
  return {
    ...report,
    step_usd,
    outcome: ending.outcome,
    error: ending.error && shorten(redact(ending.error), 4_000),
    reply: shorten(redact(report.reply), LIMITS.reply_chars),
    session_ref: ending.outcome === "unresumable" ? null : sessionRef,
  };
}

/** What it started is left for the host, which knows whether a wakeup is pending. */
async function letExit({ child, exited }: Agent): Promise<void> {
  child.stdin.end();
  await Promise.race([exited, waitAwake(EXIT_GRACE_MS)]);
  child.kill("SIGKILL");
}

function describeCrash(error: unknown): Ending {
  const outcome = hasCode(error, "ENOENT", "EACCES") ? "not_started" : "failed";
  return { outcome, error: messageOf(error) };
}
