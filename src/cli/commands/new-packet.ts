import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { packetTemplate } from "../../packets/template.ts";
import { argument, command, option, type Parse, sentence, text } from "../command.ts";
import { UsageError, UserError } from "../errors.ts";
import { findCheckout } from "../repository/git.ts";
import { indent, lines, oneLine } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { shellWord, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const packetId: Parse<string> = (given, label) => {
  if (/^[a-z]+-\d+$/i.test(given)) return given.toUpperCase();
  throw new UsageError(
    `${label} must be letters, a hyphen and digits, such as PAY-1, not "${given}".`,
  );
};

function slugOf(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]{1,20}/gu) ?? ["packet"];
  return words.slice(0, 5).join("-");
}

export const newPacket = command({
  name: "new",
  summary: "Write a packet from the template",
  parameters: {
    id: argument(packetId, "its id, such as PAY-1"),
    name: sentence("what it does"),
    folder: option(text, "path", "the repository's folder of packets (default: packets)"),
  },
  run({ id, name, folder = "packets" }) {
    const checkout = findCheckout(process.cwd());
    if (checkout === undefined)
      throw new UserError("Packets live in a repository. Run this in a checkout.");
    const area = join(checkout, folder);
    const taken = existsSync(area) && readdirSync(area).find((entry) => entry.startsWith(`${id}-`));
    if (taken) throw new UserError(`${join(folder, taken)} has that id already. Choose another.`);

    const packet = join(area, `${id}-${slugOf(name)}`);
    mkdirSync(packet, { recursive: true });
    writeFileSync(join(packet, "PROMPT.md"), packetTemplate({ id, name: oneLine(name) }));
    show({ id, file: relative(process.cwd(), join(packet, "PROMPT.md")) }, ({ file }) =>
      lines(
        done(`Wrote ${file}.`),
        indent(
          `Fill it in, get it onto the base, and run ${typed("batch plan", shellWord(folder))}.`,
        ),
      ),
    );
  },
});
