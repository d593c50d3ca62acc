import { Command as Program, Option } from "commander";
import { readBuild } from "./build.ts";
import type { Command, Given, Group, Parameter } from "./command.ts";
import { codeOf } from "./errors.ts";
import { reportFailure } from "./failure.ts";
import { chooseJson } from "./terminal/output.ts";
import { bold, cyan } from "./terminal/style.ts";

export interface Chapter {
  readonly title: string;
  readonly entries: readonly (Command | Group)[];
}

const JSON_HELP = "print the result as JSON";

function toOption(name: string, { form, placeholder, help, short }: Parameter<unknown>): Option {
  const long = form === "off" ? `--no-${name}` : `--${name}`;
  const flags = [short && `-${short},`, long, placeholder && `<${placeholder}>`];
  const option = new Option(flags.filter(Boolean).join(" "), help);
  if (form !== "list") return option;
  return option.argParser((value, earlier: string[] | undefined) => [...(earlier ?? []), value]);
}

/** Declares a parameter to commander, and returns the way to read its value afterwards. */
function addParameter(target: Program, key: string, parameter: Parameter<unknown>): () => unknown {
  const name = key.replaceAll("_", "-");
  if (parameter.form === "argument") {
    const index = target.registeredArguments.length;
    target.argument(parameter.placeholder.replace("%", name), parameter.help);
    return () => parameter.read(target.processedArgs[index], `<${name}>`);
  }
  const option = toOption(name, parameter);
  target.addOption(option);
  return () => {
    const given: Given = target.getOptionValue(option.attributeName());
    return parameter.read(given, `--${name}`);
  };
}

function addEntry(parent: Program, entry: Command | Group, isDefault = false): Program {
  const target = parent.command(entry.name, { isDefault }).description(entry.summary);
  if ("commands" in entry) {
    const [first] = entry.commands;
    for (const each of entry.commands) addEntry(target, each, each === first && isListing(each));
    return target;
  }
  const readers = Object.entries(entry.parameters).map(
    ([key, parameter]) => [key, addParameter(target, key, parameter)] as const,
  );
  return target.action(async () => {
    await entry.run(Object.fromEntries(readers.map(([key, read]) => [key, read()])));
  });
}

function isListing(command: Command): boolean {
  return command.name === "list" || command.name === "status";
}

function createProgram(chapters: readonly Chapter[], wanted: string | undefined): Program {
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

  // Declaring every command takes longer than most of them run.
  const chosen = chapters.flatMap(({ entries }) => entries).find(({ name }) => name === wanted);
  if (chosen) {
    addEntry(program, chosen);
    return program;
  }
  for (const { title, entries } of chapters) {
    for (const entry of entries) addEntry(program, entry).helpGroup(`${title}:`);
  }
  return program.helpCommand("help [command]", "Show how a command is used");
}

export async function runCommandLine(chapters: readonly Chapter[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? 0 : 1));
  try {
    await createProgram(chapters, process.argv[2]).parseAsync();
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}
