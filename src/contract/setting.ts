import * as z from "zod";

/** One setting, from which the API, the reference, the CLI and the dashboard's form derive. */
export interface Setting<Schema extends z.ZodType = z.ZodType, Section extends string = string> {
  readonly schema: Schema;
  readonly default: z.output<Schema>;
  /** The title of its card on the dashboard. Cards and fields keep the order of declaration. */
  readonly section: Section;
  readonly label: string;
  readonly help: string;
  readonly placeholder?: string;
  /** The words that a form shows for an enum's values. */
  readonly choices?: Readonly<Record<Extract<z.output<Schema>, string>, string>>;
  /** Only where the schema does not tell which control edits it. */
  readonly control?: "paragraph" | "model";
}

type Declared = Readonly<Record<string, Setting>>;
type Shape<All extends Declared> = { -readonly [Name in keyof All]: All[Name]["schema"] };

export function setting<Schema extends z.ZodType, const Section extends string>(
  schema: Schema,
  facts: Omit<Setting<NoInfer<Schema>, Section>, "schema">,
): Setting<Schema, Section> {
  return { schema, ...facts };
}

/** It has no defaults, or an update that left a field out would reset that field. */
export function schemaOf<All extends Declared>(all: All): z.ZodObject<Shape<All>, z.core.$strict> {
  return z.strictObject(
    mapSettings(all, ({ schema, help }) => schema.describe(help)) as Shape<All>,
  );
}

export function defaultsOf<All extends Declared>(all: All) {
  return mapSettings(all, (each) => each.default) as {
    readonly [Name in keyof All]: All[Name]["default"];
  };
}

/** A setting and its value as a form shows them, such as "Brakes: off". */
export function describeSetting({ label, choices, placeholder }: Setting, value: unknown): string {
  if (value === null) return `${label}: ${placeholder ?? "Default"}`;
  if (typeof value === "boolean") return `${label}: ${value ? "On" : "Off"}`;
  const chosen = Object.entries<string>(choices ?? {}).find(([choice]) => choice === value)?.[1];
  return `${label}: ${chosen ?? (typeof value === "string" ? value : JSON.stringify(value))}`;
}

function mapSettings(all: Declared, pick: (setting: Setting) => unknown): object {
  return Object.fromEntries(Object.entries(all).map(([name, each]) => [name, pick(each)]));
}
