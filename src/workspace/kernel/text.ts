/** Cuts to a size, ellipsis included, without splitting a surrogate pair. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Keeps the end, where an agent's conclusion or a log's error usually is. */
export function clipStart(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `…${text.slice(1 - maxChars).replace(/^[\udc00-\udfff]/, "")}`;
}

export function oneLine(text: string, maxChars: number): string {
  return clip(
    text
      .slice(0, maxChars * 4)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
    maxChars,
  );
}

/** "a, b and 3 more". */
export function listed(names: readonly string[], shown: number = 5): string {
  const head = names
    .slice(0, shown)
    .map((name) => oneLine(name, 200))
    .join(", ");
  return names.length > shown ? `${head} and ${names.length - shown} more` : head;
}

/** Joins the paragraphs that are there. */
export function paragraphs(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Marks text as data for a model. Nothing inside can close the tag or open another. */
export function untrusted(source: string, text: string): string {
  const label = oneLine(source, 120).replace(/["<>]/g, "'");
  const inert = text.replace(/<(?=[\s\p{Cf}/]{0,64}untrusted)/giu, "&lt;");
  return `<untrusted source="${label}">\n${inert}\n</untrusted>`;
}

/** A list in a brief, which says how much it left out and where to find that. */
export function boundedSection(
  title: string,
  lines: readonly string[],
  total: number,
  more: string,
): string {
  if (total === 0) return `### ${title}\nNone.`;
  const rest = total > lines.length ? `\n${total - lines.length} more: ${more}.` : "";
  return `### ${title}\n${untrusted(title.toLowerCase(), lines.map((line) => `- ${line}`).join("\n"))}${rest}`;
}
