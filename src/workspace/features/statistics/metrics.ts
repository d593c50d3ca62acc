import { LIMITS } from "../../../contract/limits.ts";
import { listOpenAsks } from "../../core/asks/index.ts";
import { countWaitingWork } from "../../core/demand/index.ts";
import { listLinkedMachines } from "../../core/machines/index.ts";
import { countTasks } from "../../core/tasks/index.ts";
import { faultHolds, type Tx } from "../../kernel/index.ts";
import { sumOfDays } from "./store.ts";

/** One value, or one for each value of a label. */
type Reading = number | Readonly<Record<string, number>>;

function metric(name: string, help: string, reading: Reading, label: string = "state"): string {
  const samples =
    typeof reading === "number"
      ? [`sluice_${name} ${reading}`]
      : Object.entries(reading).map(
          ([key, value]) => `sluice_${name}{${label}=${JSON.stringify(key)}} ${value}`,
        );
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return [`# HELP sluice_${name} ${help}`, `# TYPE sluice_${name} ${type}`, ...samples, ""].join(
    "\n",
  );
}

export function metricsText(tx: Tx): string {
  const machines = listLinkedMachines(tx);
  const reachable = machines.filter(({ state }) => state === "reachable");
  const waiting = countWaitingWork(tx);
  return [
    metric("tasks", "Tasks in each state.", countTasks(tx)),
    metric(
      "open_asks",
      "Asks that wait for the owner.",
      listOpenAsks(tx, LIMITS.open_asks_listed).length,
    ),
    metric("machines", "Linked machines.", {
      reachable: reachable.length,
      unreachable: machines.length - reachable.length,
    }),
    metric(
      "free_slots",
      "Free slots on reachable machines.",
      reachable.reduce((sum, { free_slots }) => sum + Math.max(0, free_slots), 0),
    ),
    metric("waiting_work", "Turns and jobs that a new machine could take now.", waiting.all),
    metric(
      "waiting_work_by_code",
      "The same, for a machine that joins with each ephemeral link code.",
      waiting.byCode,
      "code",
    ),
    metric("merges_total", "Tasks merged.", sumOfDays(tx, "merges")),
    metric(
      "gate_failures_total",
      "Gate failures, one for each task, gate and commit.",
      sumOfDays(tx, "gate_failures"),
    ),
    metric(
      "cost_usd_total",
      "What the agents have spent, estimates included.",
      sumOfDays(tx, "cost"),
    ),
    metric(
      "faults",
      "Subjects on which Sluice itself keeps failing, up to five.",
      faultHolds(tx).length,
    ),
    metric("database_bytes", "The size of the workspace's database.", tx.sql.sizeBytes()),
  ].join("");
}
