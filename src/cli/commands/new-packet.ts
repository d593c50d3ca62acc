import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { shellWord } from "../../contract/words.ts";
import { DEFAULT_FOLDER } from "../../packets/discovery.ts";
import { packetTemplate } from "../../packets/template.ts";
import { command, option, type Parse, sentence, text } from "../command.ts";
import { UsageError, UserError } from "../errors.ts";
import { readTextFile } from "../json-file.ts";
import { findCheckout } from "../repository/git.ts";
import { indent, lines, oneLine } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const PACKET_ID = /^([A-Z]+)-(\d+)/;

const packetId: Parse<string> = (given, label) => {
  if (/^[a-z]+-\d+$/i.test(given)) return given.toUpperCase();
  throw new UsageError(
    `${label} must be letters, a hyphen and digits, such as PAY-001, not "${given}".`,
  );
};

function slugOf(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]{1,20}/gu) ?? ["packet"];
  return words.slice(0, 5).join("-");
}

async function requireArea(
  checkout: string,
  name: string,
): Promise<{ path: string; prefix?: string }> {
  const { CONFIG_FILE, readConfig } = await import("../../packets/config.ts");
  const file = join(checkout, CONFIG_FILE);
  const {
    config,
    problems: [problem],
  } = readConfig(existsSync(file) ? readTextFile(file) : "");
  if (problem) throw new UserError(`${problem.file}:${problem.line}: ${problem.message}`);
  const area = Object.hasOwn(config.task_areas, name) ? config.task_areas[name] : undefined;
  if (area) return area;
  const names = Object.keys(config.task_areas).join(", ") || "none";
  throw new UserError(`${CONFIG_FILE} has no area "${name}". Its areas: ${names}.`);
}

/** Archived packets count, since their ids still satisfy dependencies. */
function usedIds(folder: string): string[] {
  const entries = [folder, join(folder, "archive")]
    .filter(existsSync)
    .flatMap((each) => readdirSync(each));
  return entries.flatMap((entry) => PACKET_ID.exec(entry)?.[0] ?? []).sort();
}

function nextId(used: readonly string[], given: string | undefined): string {
  const prefix = given?.toUpperCase() ?? used.at(-1)?.split("-")[0] ?? "TASK";
  const numbers = used
    .filter((id) => id.startsWith(`${prefix}-`))
    .map((id) => Number(id.split("-")[1]));
  return `${prefix}-${String(Math.max(0, ...numbers) + 1).padStart(3, "0")}`;
}

export const newPacket = command({
  name: "new",
  summary: "Write a packet from the template",
  parameters: {
    name: sentence("what it does"),
    id: option(packetId, "id", "such as PAY-001 (default: the next free one)"),
    folder: option(text, "path", "the repository's folder of packets (default: tasks)"),
    area: option(text, "name", "an area of .sluice/config.json, instead of a folder"),
  },
  async run({ name, id: wanted, folder = DEFAULT_FOLDER, area }) {
    const checkout = findCheckout(process.cwd());
    if (checkout === undefined)
      throw new UserError("Packets live in a repository. Run this in a checkout.");
    const { path, prefix } =
      area === undefined ? { path: folder } : await requireArea(checkout, area);
    const parent = resolve(checkout, path);
    if (relative(checkout, parent).split(sep)[0] === "..") {
      throw new UserError(`${path} is outside the repository, where no batch could read it.`);
    }
    const used = usedIds(parent);
    const id = wanted ?? packetId(nextId(used, prefix), "The id made from the area's prefix");
    if (used.includes(id))
      throw new UserError(`${path} has a packet ${id} already. Choose another id.`);

    const packet = join(parent, `${id}-${slugOf(name)}`);
    mkdirSync(packet, { recursive: true });
    writeFileSync(join(packet, "PROMPT.md"), packetTemplate({ id, name: oneLine(name) }));
    show({ id, file: relative(process.cwd(), join(packet, "PROMPT.md")) }, ({ file }) =>
      lines(
        done(`Wrote ${file}.`),
        indent(
          `Fill it in, get it onto the base, and run ${typed("batch plan", shellWord(area ?? (relative(checkout, parent) || ".")))}.`,
        ),
      ),
    );
  },
});
