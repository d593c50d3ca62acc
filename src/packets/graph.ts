export interface Node {
  readonly id: string;
  readonly needs: readonly string[];
}

export function dependantsOf<Item extends Node>(nodes: readonly Item[]): Map<string, Item[]> {
  const dependants = new Map<string, Item[]>(nodes.map(({ id }) => [id, []]));
  for (const node of nodes) for (const id of node.needs) dependants.get(id)?.push(node);
  return dependants;
}

/** Each wave holds all that needs only earlier waves. What a cycle holds up is in none. */
export function wavesOf<Item extends Node>(nodes: readonly Item[]): Item[][] {
  const dependants = dependantsOf(nodes);
  const unmet = new Map(nodes.map(({ id, needs }) => [id, needs.length]));
  const isReleased = ({ id }: Item) => unmet.set(id, (unmet.get(id) ?? 0) - 1).get(id) === 0;

  const waves: Item[][] = [];
  let wave = nodes.filter(({ needs }) => needs.length === 0);
  while (wave.length > 0) {
    waves.push(wave.sort((a, b) => (a.id < b.id ? -1 : 1)));
    wave = wave.flatMap(({ id }) => dependants.get(id) ?? []).filter(isReleased);
  }
  return waves;
}

/** Paths that end where they begin. Every set of packets that need each other has one here. */
export function findCycles(nodes: readonly Node[]): string[][] {
  const needsOf = new Map(nodes.map(({ id, needs }) => [id, needs]));
  const visited = new Set<string>();
  const cycles: string[][] = [];
  for (const { id: start } of nodes) {
    // The stack is explicit, since a chain can be thousands long.
    const path = visited.has(start) ? [] : [{ id: start, next: 0 }];
    const depths = new Map([[start, 0]]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      visited.add(top.id);
      const needed = needsOf.get(top.id)?.[top.next++];
      const depth = depths.get(needed ?? "");
      if (needed === undefined) depths.delete(path.pop()?.id ?? "");
      else if (depth !== undefined) cycles.push([...path.slice(depth).map(({ id }) => id), needed]);
      else if (!visited.has(needed)) depths.set(needed, path.push({ id: needed, next: 0 }) - 1);
    }
  }
  return cycles;
}
