import { argument, type Command, command, type Family, oneOf, remaining } from "../command.ts";
import { call } from "../connection/client.ts";
import type { Chapter } from "../program.ts";
import { SESSION, TASK } from "./parameters.ts";

const ASK_SLUICE = "sluice completion";

/** Each hands the words so far to this command, and quotes what comes back: a task's name may hold anything. */
const SCRIPTS = {
  bash: `_sluice() {
  local word; COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$(printf %q "$word")"); done < <(${ASK_SLUICE} bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)
}
complete -o default -F _sluice sluice`,
  zsh: `_sluice() {
  local -a found; found=(\${(f)"$(${ASK_SLUICE} zsh -- "\${(@)words[2,CURRENT]}" 2> /dev/null)"})
  compadd -a found || _files
}
compdef _sluice sluice`,
  fish: `complete -c sluice -a '(${ASK_SLUICE} fish -- (commandline -opc)[2..] (commandline -ct) 2> /dev/null)'`,
};

async function listChoices(
  entries: readonly (Command | Family)[],
  words: readonly string[],
): Promise<string[]> {
  const [first = "", ...rest] = words;
  if (rest.length === 0) return entries.map(({ name }) => name);
  const entry = entries.find(({ name }) => name === first);
  if (!entry) return [];
  if ("commands" in entry) return listChoices(entry.commands, rest);

  const parameters = Object.entries(entry.parameters);
  if (rest.at(-1)?.startsWith("-"))
    return parameters.flatMap(([name, { form }]) =>
      form === "argument" ? [] : `--${form === "off" ? "no-" : ""}${name.replaceAll("_", "-")}`,
    );
  if (!parameters.some(([name, each]) => each === TASK || each === SESSION || name === "ask"))
    return [];
  return (await call("list_tasks", { limit: 200 })).tasks.map(({ name }) => name);
}

export function completionOf(chapters: () => readonly Chapter[]): Command {
  return command({
    name: "completion",
    summary: "Print the script that completes commands and task names in your shell",
    parameters: {
      shell: argument(oneOf("bash", "zsh", "fish"), "your shell"),
      words: remaining("the words to complete, as that script gives them"),
    },
    async run({ shell, words }) {
      if (words.length === 0) return console.log(SCRIPTS[shell]);
      const typed = (words.at(-1) ?? "").replace(/^["']|\\(.)/g, "$1");
      const choices = await listChoices(
        chapters().flatMap(({ entries }) => entries),
        words,
      );
      for (const choice of new Set(choices)) if (choice.startsWith(typed)) console.log(choice);
    },
  });
}
