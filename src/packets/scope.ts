export function normalizePath(path: string): string {
  const parts = path.split(/[\\/]/).filter((part) => part !== "" && part !== ".");
  return parts.join("/");
}

/** The first entry of `held` that overlaps one of `wanted`. All entries must be normalised. */
export function findOverlap(
  held: readonly string[],
  wanted: readonly string[],
): string | undefined {
  return held.find((a) => wanted.some((b) => a === b || covers(a, b) || covers(b, a)));
}

export function scopesOverlap(a: readonly string[], b: readonly string[]): boolean {
  return findOverlap(a.map(normalizePath), b.map(normalizePath)) !== undefined;
}

function covers(pattern: string, other: string): boolean {
  if (!pattern.includes("*")) return false;
  const [stem, otherStem] = [stemOf(pattern), stemOf(other)];
  return stem === "" || otherStem === stem || otherStem.startsWith(`${stem}/`);
}

function stemOf(entry: string): string {
  const star = entry.indexOf("*");
  const before = star === -1 ? entry : entry.slice(0, star);
  return before.endsWith("/") ? before.slice(0, -1) : before;
}
