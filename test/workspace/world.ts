import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { checkNothingIsOwed } from "../simulation/invariants.ts";
import { commitSchema, createWorld } from "../simulation/world.ts";

export { createWorld, START } from "../simulation/world.ts";

/** Gives `body` the real SQLite of a new Durable Object. */
export function withStorage(body) {
  return runInDurableObject(env.TRANSCRIPTS.getByName(crypto.randomUUID()), (_, { storage }) =>
    body(storage),
  );
}

/**
 * Runs a story against the real core, with model machines and a model remote. It starts with one
 * machine, `laptop`, and one verified project, `shop`, which has a check and merges by itself.
 * Every invariant is checked after each call, so a test asserts only its own story.
 */
export function inWorld(options, story) {
  return withStorage(async (storage) => {
    await commitSchema(storage);
    const world = createWorld(storage, options);
    world.linkMachine("laptop", options.machine);
    world.addProject(options.project);
    world.isChecking = !options.isTooLargeToCheck;
    await story(world);
    if (options.isTooLargeToCheck) return;
    checkNothingIsOwed(world);
    world.wording.checkStored();
  });
}
