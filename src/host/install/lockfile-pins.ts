// Whether a regenerated lockfile is a merge of two others. It reads text, so it fits every format.

/** A digest of the manifest is new whenever either side changed that. */
const ALWAYS_NEW = /^content-hash/;

/** A version that one side pinned must not be lost, nor quietly replaced by another. */
export function keepsAdditions(before: string, side: string, made: string): boolean {
  const [old, now] = [listPins(before), listPins(made)];
  return [...listPins(side)].every((pin) => old.has(pin) || now.has(pin));
}

/** A version, checksum or address that neither side has comes from this machine or its registry. */
export function inventsNothing(sides: readonly string[], made: string): boolean {
  const known = new Set(sides.flatMap(listValues));
  return listValues(made).every((value) => known.has(value));
}

function listValues(text: string): string[] {
  return (
    text
      .split("\n")
      .filter((line) => !ALWAYS_NEW.test(line))
      // Where npm puts a package, and how lists are punctuated, may well change.
      .flatMap((line) => line.split(/[\s"',(){}[\]]+|\/?node_modules\//))
      .map((word) => word.replace(/:$/, ""))
      .filter((word) => /\d|:\/\/|^\//.test(word))
  );
}

/** Each line that holds a number, with its package, since many packages share a version. */
function listPins(text: string): Set<string> {
  const pins = new Set<string>();
  const headings: { depth: number; name: string }[] = [];
  let table = "";
  for (const whole of text.split("\n")) {
    const [line, depth] = [whole.trim().replace(/,$/, ""), whole.search(/\S/)];
    if (line === "") continue;
    while ((headings.at(-1)?.depth ?? -1) >= depth) headings.pop();
    if (whole.startsWith("name = ")) table = line;
    if (/[:{]$/.test(line)) headings.push({ depth, name: nameIn(line) });
    else if (/\d/.test(line) && !ALWAYS_NEW.test(line))
      pins.add([table, ...headings.map(({ name }) => name), line].join(" "));
  }
  return pins;
}

/** Without its folder or the ranges that it answers, which a merge may change. */
function nameIn(heading: string): string {
  return /^["']?(?:.*node_modules\/)?(@?[^@"':]*)/.exec(heading)?.[1] ?? heading;
}
