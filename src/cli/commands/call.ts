import type { Input, OperationName } from "../../client/index.ts";
import { messageOf } from "../../contract/words.ts";
import { command, flag, optional, text } from "../command.ts";
import { connect } from "../connection/client.ts";
import { UsageError } from "../errors.ts";
import { orStdin } from "../terminal/input.ts";
import { table } from "../terminal/layout.ts";
import { chooseJson, printJson, show } from "../terminal/output.ts";
import { cyan } from "../terminal/style.ts";

function parseInput(json: string): Input<OperationName> {
  try {
    return JSON.parse(json.trim() || "{}");
  } catch (error) {
    throw new UsageError(
      `The input is not JSON (${messageOf(error)}). Write it as '{"task": "…"}'.`,
    );
  }
}

async function listOperations(): Promise<void> {
  const { OPERATIONS } = await import("../../contract/index.ts");
  const operations = OPERATIONS.map(({ name, summary, roles }) => ({ name, summary, roles }));
  show({ operations }, () => table(operations.map(({ name, summary }) => [cyan(name), summary])));
}

async function describeOperation(name: string): Promise<void> {
  const { OPERATIONS } = await import("../../contract/index.ts");
  const operation = OPERATIONS.find((each) => each.name === name);
  if (!operation)
    throw new UsageError(`There is no operation "${name}". "sluice call" lists them.`);
  const { summary, roles, input } = operation;
  printJson({
    name,
    summary,
    roles,
    input: input.toJSONSchema({ io: "input", unrepresentable: "any" }),
  });
}

export const callOperation = command({
  name: "call",
  summary: "Call any operation, and print its result as JSON",
  parameters: {
    operation: optional(text, "its name; without one, they are all listed"),
    input: optional(text, "a JSON object, or - to read it from stdin"),
    describe: flag("print the operation's input schema instead"),
  },
  async run({ operation, input = "{}", describe }) {
    if (operation === undefined) return listOperations();
    chooseJson(true);
    if (describe) return describeOperation(operation);
    const parsed = parseInput(await orStdin(input));
    // The server checks both the name and the input, and may know operations that this build does not.
    printJson(await connect().call(operation as OperationName, parsed));
  },
});
