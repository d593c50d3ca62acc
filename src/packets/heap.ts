/** A binary heap of numbers, smallest first. */
export function createHeap() {
  const items: number[] = [];
  const at = (index: number) => items[index] ?? Number.POSITIVE_INFINITY;
  return {
    push(value: number): void {
      let index = items.length;
      for (; index > 0 && at((index - 1) >> 1) > value; index = (index - 1) >> 1) {
        items[index] = at((index - 1) >> 1);
      }
      items[index] = value;
    },
    pop(): number | undefined {
      const [smallest] = items;
      const last = items.pop();
      if (last === undefined || items.length === 0) return last;
      for (let index = 0; ; ) {
        const child = at(2 * index + 1) <= at(2 * index + 2) ? 2 * index + 1 : 2 * index + 2;
        items[index] = Math.min(at(child), last);
        if (at(child) >= last) return smallest;
        index = child;
      }
    },
  };
}

export type Heap = ReturnType<typeof createHeap>;
