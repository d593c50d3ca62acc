import { until, waitForFile } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";

/**
 * Tasks that have passed alone and wait to be armed. The check of a candidate waits for the test,
 * unless it holds the culprit after `exposeCulprit`.
 */
export async function startHeldTrain(names: string[], { culprit = "" } = {}) {
  const { sluice, repo, run, waiting, gate } = await startScripted(null, {}, { slots: 8 });
  const [exposed, passing] = [`${sluice.sandbox.root}/exposed`, gate()];
  const fail = `${waitForFile(exposed)}; echo 'FAIL totals are off by a cent'; exit 1`;
  // Only a candidate, or the base itself, holds the file `newer`.
  const check = `if [ ! -e newer ]; then true; elif [ -e red ]; then false; elif [ -e culprit ]; then ${fail}; elif ls work-*; then ${passing.wait}; fi`;
  await sluice.addProject({ check, merge: "manual", settle_seconds: 0, max_candidates: 4 }, repo);
  const tasks = [];
  for (const [index, name] of names.entries())
    tasks.push(await run([`echo x > ${name === culprit ? "culprit" : `work-${index}`}`], { name }));
  for (const task of tasks) await waiting(task);
  repo.commit({ newer: "" });

  const read = () => sluice.call("list_landings", {});
  return {
    sluice,
    repo,
    tasks,
    /** Arms tasks in order, and waits until a candidate that holds them is under test. */
    board: async (...some) => {
      for (const { id } of some) {
        await sluice.call("arm", { task: id });
        await until(async () =>
          (await read()).landings.some(
            (landing) => landing.state === "testing" && landing.tasks.at(-1).id === id,
          ),
        );
      }
    },
    exposeCulprit: () => sluice.sandbox.write("exposed", ""),
    pass: passing.open,
  };
}
