export interface Violation {
  /** Shrinking keeps a step out only if the story still breaks the same rule. */
  readonly rule:
    | "base rewritten"
    | "unchecked"
    | "unapproved"
    | "written by nobody"
    | "came back"
    | "landed twice"
    | "undone"
    | "left behind"
    | "lost"
    | "stuck"
    | "error";
  readonly detail: string;
}

export const explain = ({ rule, detail }: Violation) => `${rule}: ${detail}`;

/** One violation that names all the lines, or none if there are none. */
export function aboutLines(rule: Violation["rule"], lines: string[], where: string): Violation[] {
  const quoted = lines.map((line) => JSON.stringify(line)).join(", ");
  return lines.length === 0 ? [] : [{ rule, detail: `${quoted} ${where}` }];
}
