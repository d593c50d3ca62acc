// The manual may name only commands, options, settings, files and headings that exist.
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { CHAPTERS } from "../src/cli/commands/index.ts";

const COMMANDS = CHAPTERS.flatMap(({ entries }) => entries);
const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...globSync("docs/*.md")].map(read);

function read(file) {
  const blocks = new MarkdownIt().parse(readFileSync(file, "utf8"), {});
  const tokens = blocks.flatMap((block) => [block, ...(block.children ?? [])]);
  const contents = (type) =>
    tokens.filter((each) => each.type === type).map((each) => each.content);
  const headings = blocks.filter((_, index) => blocks[index - 1]?.type === "heading_open");
  return {
    file,
    spans: contents("code_inline"),
    lines: contents("fence").flatMap((block) => block.split("\n")),
    links: tokens.flatMap((each) => each.attrGet("href") ?? each.attrGet("src") ?? []),
    anchors: headings.map(({ content }) =>
      content
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    ),
  };
}

/** What `find` objects to on each page, with the page's name. */
function faults(find) {
  return PAGES.flatMap((page) => find(page).map((fault) => `${page.file}: ${fault}`));
}

function optionsOf({ parameters }) {
  return Object.entries(parameters).flatMap(([key, { form, short }]) =>
    form === "argument"
      ? []
      : [`--${form === "off" ? "no-" : ""}${key.replaceAll("_", "-")}`, `-${short}`],
  );
}

function isReal([name, ...rest]) {
  if (/^(--help|COMMAND)$/.test(name)) return true;
  const entry = COMMANDS.find((each) => each.name === name);
  if (!entry) return false;
  const named = entry.commands?.find((each) => each.name === rest[0]);
  const command = named ?? entry.commands?.[0] ?? entry;
  const takesArgument = Object.values(command.parameters).some(({ form }) => form === "argument");
  if (!named && /^[a-z]/.test(rest[0] ?? "") && !takesArgument) return false;
  const known = [...optionsOf(command), "--json", "--help"];
  const own = rest.includes("--") ? rest.slice(0, rest.indexOf("--")) : rest;
  return own.filter((word) => /^--?\w/.test(word)).every((word) => known.includes(word));
}

function commandsIn(text) {
  const unquoted = text.replaceAll(/"[^"]*"|'[^']*'/g, "TEXT");
  return [...unquoted.matchAll(/(?:^ *|\$ |\$\(|[|&] |exec )sluice ([^|&#)]+)/g)].map(([, words]) =>
    words.split(/ {2}/)[0].trim().split(" "),
  );
}

test("every command in the manual exists, with its options", () => {
  const listed = ({ spans, lines }) => [...spans, ...lines].flatMap(commandsIn);
  expect(PAGES.flatMap(listed).length).toBeGreaterThan(200);
  const unknown = (page) => listed(page).filter((words) => !isReal(words));
  expect(faults((page) => unknown(page).map((words) => words.join(" ")))).toEqual([]);
});

test("the page on the command line names every command", () => {
  const { spans } = PAGES.find(({ file }) => file === "docs/cli.md");
  const named = spans.map((span) => span.replace(/^sluice /, "").split(" ")[0]);
  expect(COMMANDS.map(({ name }) => name).filter((name) => !named.includes(name))).toEqual([]);
});

test("every operation and setting in the manual is in the source", () => {
  const files = globSync("{src,scripts,durable-objects}/**/*.{ts,tsx,js}");
  const source = new Set(files.flatMap((file) => readFileSync(file, "utf8").match(/\w+/g)));
  // A metric's prefix is added when it is written out.
  const names = ({ spans }) =>
    spans.flatMap((span) => /^(?:sluice_)?([a-z]+(_[a-z0-9]+)+)(?=$|[=:])/.exec(span)?.[1] ?? []);
  expect(PAGES.flatMap(names).length).toBeGreaterThan(200);
  expect(faults((page) => names(page).filter((name) => !source.has(name)))).toEqual([]);
});

test("every link within the manual leads to a file, and to a heading of it", () => {
  const leadsNowhere = (page) => (link) => {
    const [path, anchor] = link.split("#");
    const file = path ? join(dirname(page.file), path) : page.file;
    if (anchor === undefined) return !existsSync(file);
    return !PAGES.find((each) => each.file === file)?.anchors.includes(anchor);
  };
  const inner = ({ links }) => links.filter((link) => !link.startsWith("https:"));
  expect(PAGES.flatMap(inner).length).toBeGreaterThan(100);
  expect(faults((page) => inner(page).filter(leadsNowhere(page)))).toEqual([]);
});
