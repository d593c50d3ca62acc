import { until } from "./sandbox.ts";
import { APPROVE, startSluice } from "./sluice.ts";

/** A project whose merges need approval, and an agent that adds a line to its own file each turn. */
export async function startWithApprovals() {
  const agent = `if [ "$SLUICE_ROLE" = reviewer ]; then ${APPROVE}
    else echo "a line" >> "$(basename "$PWD").txt"; fi`;
  const sluice = await startSluice({ profiles: { agent } });
  const repository = await sluice.addProject({ merge: "manual" });

  async function askAfter(task: { id: string }, earlier?: string) {
    return until(async () => {
      const ask = await sluice.ask(task);
      return ask.sha !== earlier && ask;
    });
  }

  /** Starts a task, and waits until it asks to merge. */
  async function waiting(name: string) {
    const task = await sluice.start("agent", { name });
    const { id: ask, sha } = await askAfter(task);
    return { ...task, ask, sha, short: sha.slice(0, 7) };
  }

  /** Has the agent submit another commit, and gives its short id once it has passed its gates. */
  async function resubmit(task: { id: string }) {
    const { head } = await sluice.get(task);
    await sluice.call("send", { session: task.id, message: "One more line" });
    return (await askAfter(task, head)).sha.slice(0, 7);
  }

  /** Starts a stack of one card, and waits until its gates have passed. */
  async function waitingStack() {
    await sluice.call("add_card", { project: "shop", title: "bottom" });
    const { stack } = await sluice.call("stack", { target: "shop" });
    const { task } = stack.items[0];
    return { ...task, short: (await askAfter(task)).sha.slice(0, 7) };
  }

  /** Nothing has approved it: it still waits, and its ask is open. */
  async function isStillWaiting(task: { id: string }) {
    const { asks } = await sluice.call("list_asks", {});
    return (await sluice.get(task)).state === "gating" && asks.some((ask) => ask.task === task.id);
  }
  return { sluice, repository, waiting, resubmit, waitingStack, isStillWaiting };
}

/** A time of day that no test will reach. */
export const FAR_OFF = `${(new Date().getHours() + 12) % 24}:00`.padStart(5, "0");
