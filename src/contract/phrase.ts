/**
 * A sentence that knows where it names an operation or one of its fields. A program reads those
 * names as they are, and a person needs the command or the label that stands for them.
 */
export type Phrase = readonly (string | { readonly name: string })[];

type Filling = string | number | null | undefined | Phrase;

/** A word in backticks is a name only in the literal itself, never in what is filled in. */
export function phrase(literal: TemplateStringsArray, ...fillings: Filling[]): Phrase {
  return literal.flatMap((text, index) => {
    const parts = text
      .split(/`([a-z_]+)`/)
      .map((part, at) => (at % 2 === 1 ? { name: part } : part));
    const filling = fillings[index] ?? "";
    return [...parts, ...(typeof filling === "object" ? filling : [String(filling)])].filter(
      Boolean,
    );
  });
}

export function inWords(
  parts: Phrase,
  wordFor: (name: string) => string | undefined = () => undefined,
): string {
  return parts
    .map((part) => (typeof part === "string" ? part : (wordFor(part.name) ?? `\`${part.name}\``)))
    .join("");
}
