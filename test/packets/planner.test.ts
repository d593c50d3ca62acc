import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findCycles } from "../../src/packets/graph.ts";
import { planBatch } from "../../src/packets/schedule.ts";
import { scopesOverlap } from "../../src/packets/scope.ts";

const size_weights = { S: 1, M: 2, L: 4 };
const ENTRIES = [
  "a",
  "a/",
  "a/x",
  "a/*",
  "a/b/*.ts",
  "a\\b\\y",
  "b",
  "ab",
  "b/z",
  "c/1",
  "c/2",
  "c/3",
  "*.md",
];

const packetsOf = fc
  .array(
    fc.record({
      size: fc.constantFrom("S", "M", "L"),
      file_scope: fc.subarray(ENTRIES, { maxLength: 2 }),
      earlier: fc.array(fc.nat(), { maxLength: 3 }),
    }),
    { maxLength: 30, size: "max" },
  )
  .map((drafts) =>
    drafts.map(({ earlier, ...draft }, index) => ({
      ...draft,
      id: `P-${index}`,
      needs: index === 0 ? [] : [...new Set(earlier.map((one) => `P-${one % index}`))],
    })),
  );

test.each([
  ["src/a.ts", "src\\a.ts", true],
  ["src/", "src", true],
  ["src/*", "src/deep/a.ts", true],
  ["src/*.ts", "src/*.md", true],
  ["*.md", "anything", true],
  ["src", "src/a.ts", false],
  ["src/*", "srcs/a.ts", false],
  ["src/a/*", "src/b/*", false],
])("whether %s overlaps %s is %s", (a, b, overlaps) => {
  expect([scopesOverlap([a], [b]), scopesOverlap([b], [a])]).toEqual([overlaps, overlaps]);
});

test("a schedule keeps dependencies, scopes and lanes, and no lane idles while a packet is ready", async () => {
  const property = fc.property(
    packetsOf,
    fc.integer({ min: 1, max: 5 }),
    fc.boolean(),
    (packets, max_lanes, strict_waves) => {
      const { waves, schedule } = planBatch(packets, { max_lanes, strict_waves, size_weights });
      const slots = packets.map((packet) => ({
        ...packet,
        ...schedule.find(({ id }) => id === packet.id),
        wave: waves.findIndex((wave) => wave.includes(packet.id)),
      }));
      const runningAt = (time: number) =>
        slots.filter(({ start, end }) => start <= time && time < end);
      expect(schedule).toHaveLength(packets.length);

      for (const slot of slots) {
        const needed = slots.filter(({ id }) => slot.needs.includes(id));
        const before = strict_waves ? slots.filter(({ wave }) => wave < slot.wave) : needed;
        const readyAt = Math.max(0, ...before.map(({ end }) => end));
        const clashes = (other) =>
          other !== slot && scopesOverlap(other.file_scope, slot.file_scope);
        expect(slot.wave).toBe(Math.max(-1, ...needed.map(({ wave }) => wave)) + 1);
        expect(slot.end - slot.start).toBe(size_weights[slot.size]);
        expect(slot.start).toBeGreaterThanOrEqual(readyAt);
        expect(slot.lane).toBeLessThanOrEqual(max_lanes);
        expect(
          runningAt(slot.start).filter((other) => clashes(other) || other.lane === slot.lane),
        ).toEqual([slot]);
        for (let time = readyAt; time < slot.start; time += 1) {
          expect(runningAt(time).length === max_lanes || runningAt(time).some(clashes)).toBe(true);
        }
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test("the heaviest chain goes first, and ties go by id", () => {
  const packet = (id: string, size: string, needs: string[] = []) => ({
    id,
    size,
    needs,
    file_scope: [],
  });
  const packets = [
    packet("B-1", "M"),
    packet("A-1", "M"),
    packet("C-1", "S"),
    packet("C-2", "M", ["C-1"]),
  ];
  const { schedule } = planBatch(packets, { max_lanes: 1, strict_waves: false, size_weights });
  expect(schedule.map(({ id }) => id)).toEqual(["C-1", "A-1", "B-1", "C-2"]);
});

test("a cycle is found at the end of a chain of any length", () => {
  const chain = Array.from({ length: 50_000 }, (_, index) => ({
    id: `P-${index}`,
    needs: [`P-${index + 1}`],
  }));
  expect(findCycles(chain)).toEqual([]);
  expect(findCycles([...chain, { id: "P-50000", needs: ["P-49999"] }])).toEqual([
    ["P-49999", "P-50000", "P-49999"],
  ]);
});
