import { actAsAgent } from "./agent.ts";
import { calmDown } from "./calm.ts";
import { type Entry, writeDiary } from "./diary.ts";
import { type Installation, install } from "./installation.ts";
import { actAsOwner } from "./owner.ts";
import { actAsPerson } from "./person.ts";
import { watchForRest } from "./rest.ts";
import { setScene } from "./scene.ts";
import { asLiteral, isAgentStep, isPersonStep, type Step } from "./steps.ts";
import type { Violation } from "./violation.ts";
import { findLostWork } from "./what-is-kept.ts";
import { judgeLandings, listLandings } from "./what-landed.ts";

/** Old projects make every backup and restore slower. */
const STORIES_PER_INSTALLATION = 20;

export type Stage = ReturnType<typeof createStage>;

export interface Outcome {
  readonly violations: Violation[];
  readonly landings: number;
  /** The steps and Sluice's events in the order of time, for whoever looks into a violation. */
  readonly diary: string;
}

/** Plays stories one after another, on one running Sluice for as long as that stays sound. */
export function createStage() {
  let sluice: Installation | undefined;
  let stories = 0;

  return {
    async play(steps: Step[]): Promise<Outcome> {
      sluice ??= await install();
      const outcome = await play(sluice, steps).catch(asOutcome);
      stories += 1;
      const isUnsound = outcome.violations.some(({ rule }) => rule === "stuck" || rule === "error");
      if (isUnsound || stories % STORIES_PER_INSTALLATION === 0) {
        await sluice.stop();
        sluice = undefined;
      }
      return outcome;
    },
  };
}

async function play(sluice: Installation, steps: Step[]): Promise<Outcome> {
  const scene = await setScene(sluice);
  const rest = watchForRest(scene);
  const entries: Entry[] = [];
  for (const step of steps) {
    if (!step.hurry) await rest();
    entries.push({ at: Date.now(), text: asLiteral(step) });
    if (isAgentStep(step)) await actAsAgent(scene, step);
    else if (isPersonStep(step)) await actAsPerson(scene, step);
    else await actAsOwner(scene, step);
  }
  entries.push({ at: Date.now(), text: "Calm" });
  const stuck = await calmDown(scene);
  const landings = listLandings(scene);
  return {
    violations: [...judgeLandings(scene, landings), ...findLostWork(scene), ...stuck],
    landings: landings.length,
    diary: await writeDiary(scene, entries),
  };
}

function asOutcome(error: Error): Outcome {
  const violation: Violation = { rule: "error", detail: error.message };
  return { violations: [violation], landings: 0, diary: error.stack ?? "" };
}
