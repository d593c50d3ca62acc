import type { ListedProcess } from "./platform.ts";

export function withDescendants(all: readonly ListedProcess[], pids: readonly number[]): number[] {
  const members = new Set(pids);
  // A set's iterator visits what is added meanwhile, so this reaches every descendant.
  for (const member of members) {
    for (const { pid, parent } of all) if (parent === member) members.add(pid);
  }
  return [...members];
}
