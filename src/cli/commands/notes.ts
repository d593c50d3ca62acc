import { relativeTime } from "../../client/format.ts";
import { command, option, sentence, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { fields } from "../terminal/layout.ts";
import { done } from "../views/done.ts";

export const notes = {
  name: "notes",
  summary: "Read or add to the decision log",
  commands: [
    command({
      name: "list",
      summary: "Print it, newest first",
      parameters: { lead: option(text, "kind", "only this lead's") },
      run: (input) =>
        act(
          "list_notes",
          input,
          ({ notes }) =>
            fields(notes.map(({ at, author, text }) => [`${relativeTime(at)}, ${author}`, text])) ||
            "No notes.",
        ),
    }),
    command({
      name: "add",
      summary: "Add a line",
      parameters: { text: sentence("what was decided, and why") },
      run: (input) => act("note", input, () => done("Noted.")),
    }),
  ],
};
