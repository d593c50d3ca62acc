import { readBlob } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { having, subtract, type TestResult } from "../testing/result.ts";
import { findTest, likeness, titlesOf } from "../testing/source.ts";
import { isThere, type Judges } from "./judges.ts";

const MOST_COMPARED = 300;
const ALIKE = 0.6;

/** How a head's passing tests differ from its base's, once renames and moves are matched up. */
export async function compareTests(
  mirror: Mirror,
  { files, inline }: Judges,
  before: readonly TestResult[] | null,
  after: readonly TestResult[] | null,
): Promise<{ missing: TestResult[]; added: TestResult[] }> {
  const gone = subtract(having(before, "passed"), having(after, "passed"));
  const fresh = new Set(subtract(having(after, "passed"), before ?? []));
  // One that is still there, and skipped, has not been renamed.
  const unmatched = new Set(subtract(gone, having(after, "skipped")));
  const skipped = gone.filter((test) => !unmatched.has(test));
  function match(old: TestResult, renamed: TestResult | undefined): void {
    if (renamed && fresh.delete(renamed)) unmatched.delete(old);
  }

  const byTitle = groupTests(fresh, (test) => titlesOf(test)[0]);
  for (const old of unmatched) match(old, byTitle.get(titlesOf(old)[0])?.pop());
  if (unmatched.size === 0 || fresh.size === 0)
    return { missing: [...skipped, ...unmatched], added: [...fresh] };

  async function textsOf(side: "before" | "after", tests: Iterable<TestResult>) {
    const there = [...files, ...inline]
      .filter((each) => isThere(each[side]))
      .slice(0, MOST_COMPARED);
    const sources: string[] = [];
    for (const each of there) sources.push(await readBlob(mirror, each[side].blob));
    const find = (test: TestResult) =>
      sources
        .map((source) => findTest(source, test))
        .find(Boolean)
        ?.replace(titlesOf(test).at(-1) ?? "", "");
    return new Map([...tests].slice(0, MOST_COMPARED).map((test) => [test, find(test)]));
  }
  const homes = new Set([...unmatched].map(({ file }) => file));
  const nearestFirst = [...fresh].sort(
    (a, b) => Number(homes.has(b.file)) - Number(homes.has(a.file)),
  );
  const [old, now] = [await textsOf("before", unmatched), await textsOf("after", nearestFirst)];
  for (const test of unmatched) {
    const text = old.get(test);
    const scored = [...now].flatMap(([other, its]) =>
      text && its && fresh.has(other) ? [{ other, score: likeness(text, its) }] : [],
    );
    const [best] = scored.filter(({ score }) => score >= ALIKE).sort((a, b) => b.score - a.score);
    match(test, best?.other);
  }
  // A name that is computed is in no source, so there only the numbers in each file can be compared.
  const computed = groupTests(
    [...fresh].filter((test) => !now.get(test)),
    ({ file }) => file,
  );
  for (const test of unmatched) {
    const [text, home] = [old.get(test), files.find(({ path }) => path === test.file)];
    // A test may have become a row of a table, if its file still has most of its words.
    if (!text || (home && likeness(text, await readBlob(mirror, home.after.blob)) >= ALIKE))
      match(test, computed.get(test.file)?.pop());
  }
  return { missing: [...skipped, ...unmatched], added: [...fresh] };
}

function groupTests<Key>(
  tests: Iterable<TestResult>,
  keyOf: (test: TestResult) => Key,
): Map<Key, TestResult[]> {
  const groups = new Map<Key, TestResult[]>();
  for (const test of tests) {
    const key = keyOf(test);
    const group = groups.get(key) ?? [];
    group.push(test);
    groups.set(key, group);
  }
  return groups;
}
