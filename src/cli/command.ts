import { UsageError } from "./errors.ts";

/** What the command line gave: text, every use of an option, or a flag. */
export type Given = string | string[] | boolean | undefined;

export interface Parameter<Value> {
  readonly form: "argument" | "option" | "list" | "flag" | "off";
  /** An argument's brackets with `%` for its name, or the name of an option's value. */
  readonly placeholder: string;
  readonly help: string;
  readonly short?: string;
  read(given: Given, label: string): Value;
}

export type Parse<Value> = ((text: string, label: string) => Value) & { hint?: string };

type Parameters = Record<string, Parameter<unknown>>;
export type Values<Each extends Parameters> = {
  [Name in keyof Each]: ReturnType<Each[Name]["read"]>;
};

export interface Command<Each extends Parameters = Parameters> {
  readonly name: string;
  readonly summary: string;
  /** Named as the operation's input is. `now_reason` is typed `--now-reason`. */
  readonly parameters: Each;
  run(values: Values<Each>): Promise<unknown> | void;
}

/** Commands under one name. A first one called `list` or `status` runs when none is named. */
export interface Family {
  readonly name: string;
  readonly summary: string;
  readonly commands: readonly Command[];
}

export function command<Each extends Parameters>(declaration: Command<Each>): Command {
  return declaration;
}

export const text: Parse<string> = (given) => given;

export const number: Parse<number> = (given, label) => {
  if (/^\d+(\.\d+)?$/.test(given)) return Number(given);
  throw new UsageError(`${label} must be a number, such as 20, not "${given}".`);
};

export const whole: Parse<number> = (given, label) => {
  if (/^\d+$/.test(given)) return Number(given);
  throw new UsageError(`${label} must be a whole number, such as 20, not "${given}".`);
};

export function oneOf<const Choice extends string>(...choices: Choice[]): Parse<Choice> {
  const parse = (given: string, label: string): Choice => {
    const choice = choices.find((each) => each === given);
    if (choice !== undefined) return choice;
    throw new UsageError(`${label} must be one of ${choices.join(", ")}, not "${given}".`);
  };
  return Object.assign(parse, { hint: choices.join(", ") });
}

function described(help: string, { hint }: Parse<unknown>): string {
  return [help, hint].filter(Boolean).join(": ");
}

export function argument<Value>(parse: Parse<Value>, help: string): Parameter<Value> {
  const read = (given: Given, label: string) => parse(String(given), label);
  return { form: "argument", placeholder: "<%>", help: described(help, parse), read };
}

export function optional<Value>(parse: Parse<Value>, help: string): Parameter<Value | undefined> {
  return { ...option(parse, "[%]", help), form: "argument" };
}

/** All the remaining arguments, joined by spaces, so that a sentence needs no quotes. */
export function sentence(help: string): Parameter<string> {
  const read = (given: Given) => (Array.isArray(given) ? given.join(" ") : "");
  return { form: "argument", placeholder: "<%...>", help, read };
}

export function remaining(help: string): Parameter<string[]> {
  const read = (given: Given) => (Array.isArray(given) ? given : []);
  return { form: "argument", placeholder: "[%...]", help, read };
}

export function option<Value>(
  parse: Parse<Value>,
  placeholder: string,
  help: string,
  short?: string,
): Parameter<Value | undefined> {
  const read = (given: Given, label: string) => {
    const [value, other] = new Set([given].flat());
    if (other !== undefined)
      throw new UsageError(
        `${label} takes one value, and got "${value}" and "${other}". Give one.`,
      );
    return typeof value === "string" ? parse(value, label) : undefined;
  };
  return { form: "option", placeholder, help: described(help, parse), short, read };
}

export function required<Value>(parameter: Parameter<Value | undefined>): Parameter<Value> {
  const read = (given: Given, label: string) => {
    const value = parameter.read(given, label);
    if (value === undefined) throw new UsageError(`${label} is needed: ${parameter.help}.`);
    return value;
  };
  return { ...parameter, read };
}

export function list<Value>(
  parse: Parse<Value>,
  placeholder: string,
  help: string,
): Parameter<Value[] | undefined> {
  const read = (given: Given, label: string) =>
    Array.isArray(given) ? given.map((each) => parse(each, label)) : undefined;
  return { form: "list", placeholder, help: `${described(help, parse)} (repeatable)`, read };
}

export function flag(help: string, short?: string): Parameter<true | undefined> {
  const read = (given: Given) => (given === true ? true : undefined);
  return { form: "flag", placeholder: "", help, short, read };
}

/** True, unless `--no-NAME` is given. */
export function off(help: string): Parameter<boolean> {
  return { form: "off", placeholder: "", help, read: (given) => given !== false };
}
