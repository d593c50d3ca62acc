import { Option, Command as Program } from "commander";
import { readBuild } from "./build.ts";
import type { Command, Given, Family, Parameter } from "./command.ts";
import { codeOf } from "./errors.ts";
import { reportFailure } from "./failure.ts";
import { chooseJson } from "./terminal/output.ts";
import { bold, cyan } from "./terminal/style.ts";

export interface Chapter {
  readonly title: string;
  readonly entries: readonly (Command | Family)[];
}

const JSON_HELP = "print the result as JSON";

function toOption(name: string, { form, placeholder, help, short }: Parameter<unknown>): Option {
  const long = form === "off" ? `--no-${name}` : `--${name}`;
  const flags = [short && `-${short},`, long, placeholder && `<${placeholder}>`];
  const option = new Option(flags.filter(Boolean).join(" "), help);
  if (form !== "list" && form !== "option") return option;
  return option.argParser((value, earlier: string[] | undefined) => [...(earlier ?? []), value]);
}

/** Declares a parameter to commander. Returns its label, and the way to find what was given. */
function addParameter(target: Program, key: string, parameter: Parameter<unknown>) {
  const name = key.replaceAll("_", "-");
  if (parameter.form === "argument") {
    const index = target.registeredArguments.length;
    target.argument(parameter.placeholder.replace("%", name), parameter.help);
    return { label: `<${name}>`, given: (): Given => target.processedArgs[index] };
  }
  const option = toOption(name, parameter);
  target.addOption(option);
  return { label: `--${name}`, given: (): Given => target.getOptionValue(option.attributeName()) };
}

function addCommand(parent: Program, entry: Command, isDefault = false): void {
  const target = parent.command(entry.name, { isDefault }).description(entry.summary);
  const declared = Object.entries(entry.parameters).map(([key, parameter]) => ({
    key,
    parameter,
    ...addParameter(target, key, parameter),
  }));
  target.action(async () => {
    try {
      const values = declared.map(({ key, parameter, label, given }) => [
        key,
        parameter.read(given(), label),
      ]);
      await entry.run(Object.fromEntries(values));
    } catch (error) {
      const labels = Object.fromEntries(declared.map(({ key, label }) => [key, label]));
      process.exitCode = reportFailure(error, labels);
    }
  });
}

/** A family's listing runs when no command is named, but a mistyped name is not its argument. */
function isImplied({ name, parameters }: Command, next = "-"): boolean {
  const takesArgument = Object.values(parameters).some(({ form }) => form === "argument");
  return (name === "list" || name === "status") && (takesArgument || next.startsWith("-"));
}

function addFamily(parent: Program, { name, summary, commands }: Family, next?: string): void {
  const target = parent.command(name).description(summary);
  for (const each of commands)
    addCommand(target, each, each === commands[0] && isImplied(each, next));
}

function createProgram(chapters: readonly Chapter[], words: readonly string[]): Program {
  const program = new Program("sluice")
    .description("A control plane for coding agents: queued tasks become gated merges.")
    .version(readBuild().version)
    .option("--json", JSON_HELP)
    .on("option:json", () => chooseJson(true))
    .helpCommand(false)
    .configureHelp({
      showGlobalOptions: true,
      styleTitle: bold,
      styleSubcommandText: cyan,
      subcommandTerm: (command) => command.name(),
    })
    .showHelpAfterError("Add --help to see how it is used.")
    .exitOverride();

  const [wanted, next] = words.filter((word) => word !== "--json" && word !== "--");
  // Declaring every command in full takes longer than most of them run.
  const chosen = chapters.flatMap(({ entries }) => entries).find(({ name }) => name === wanted);
  if (chosen) {
    if ("commands" in chosen) addFamily(program, chosen, next);
    else addCommand(program, chosen);
    return program;
  }
  for (const { title, entries } of chapters) {
    for (const { name, summary } of entries) {
      program.command(name).description(summary).helpGroup(`${title}:`);
    }
  }
  return program;
}

export async function runCommandLine(chapters: readonly Chapter[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  const [first, ...rest] = process.argv.slice(2);
  const words = first === undefined || first === "help" ? [...rest, "--help"] : [first, ...rest];
  try {
    await createProgram(chapters, words).parseAsync(words, { from: "user" });
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}
