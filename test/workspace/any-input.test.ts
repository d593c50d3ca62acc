import * as fc from "fast-check";
import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/index.ts";
import { inputsOf, mutationsOf, referencesIn } from "./inputs.ts";
import { andUndo, POPULATED, populate } from "./populated.ts";
import { inWorld } from "./world.ts";

const RUNS = 30;
const TABLES =
  "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB '*_fts*'";

test.each([
  ["that fits its schema", (inputs) => inputs.map((input) => JSON.stringify(input)), 0.75],
  ["that is damaged", mutationsOf, 0],
])("input %s never breaks an operation, and a refusal changes nothing", (_, shape, acceptedShare) =>
  inWorld(POPULATED, async (world) => {
    const { tokens } = populate(world);
    const known = referencesIn(world);
    const tables = world.peek(TABLES).map(({ name }) => name);
    const dump = () => JSON.stringify(tables.map((table) => world.peek(`SELECT * FROM ${table}`)));
    const before = dump();
    const accepted = new Set();

    for (const operation of OPERATIONS) {
      const calls = fc.tuple(
        fc.constantFrom(operation.roles[0], ...operation.roles),
        shape(inputsOf(operation, known)),
      );
      const property = fc.property(calls, ([role, input]) =>
        andUndo(world, () => {
          let error;
          const writes = world.recordWrites(
            () => ({ error } = world.try(operation.name, input, tokens[role])),
          );
          expect(error?.code, operation.name).not.toBe("internal");
          if (!error) accepted.add(operation.name);
          // A brake is the one refusal that leaves a trace: its note and its ask.
          else if (writes.length > 0 && error.code !== "brake")
            expect(dump() === before, `${operation.name}: ${error.message}`).toBe(true);
        }),
      );
      await fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true });
    }
    // Inputs that were all refused at the door would prove little.
    expect(accepted.size).toBeGreaterThanOrEqual(acceptedShare * OPERATIONS.length);
  }),
);
