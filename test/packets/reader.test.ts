import { expect, test } from "vitest";
import { decodeText } from "../../src/io/decode.ts";
import { readConfig } from "../../src/packets/config.ts";
import { discover } from "../../src/packets/discovery.ts";
import { formatReference, readPrompt } from "../../src/packets/prompt.ts";
import { resolvePackets } from "../../src/packets/resolve.ts";
import { packetTemplate } from "../../src/packets/template.ts";

const CLEAN = `# Task: AB-012 — Café menu

**Size:** large

## Review Level: 1 (plan only)

\`\`\`md
## Dependencies
- XX-999
### Step 9: Only an example
\`\`\`

## Dependencies

- **Task:** AB-001 (not AB-777)

- web/ab-002

## File Scope

> - \`quoted/and/ignored\`

- \`src/menu/*\` and \`more\`
  - docs/menu.md is nested

Prose is ignored.

### Step 0: Read
- [x] One
- [ ] Two

---

- \`after/the/divider\`

### Step 1: Write
- [ ] Three
`;

function summary(text: string, folder = "anything") {
  const { id, name, size, review_level, file_scope, references, steps } = readPrompt(text, folder);
  return {
    id,
    name,
    size,
    review_level,
    file_scope,
    needs: references.map(formatReference),
    steps: steps.map(({ boxes }) => boxes.length),
  };
}

const EXPECTED = {
  id: "AB-012",
  name: "Café menu",
  size: "L",
  review_level: 1,
  needs: ["AB-001", "web/AB-002"],
  file_scope: ["src/menu/*", "docs/menu.md"],
  steps: [2, 1],
};
const utf8 = (text: string) => Buffer.from(text);

test.each([
  ["as it is", utf8(CLEAN)],
  ["with CRLF", utf8(CLEAN.replaceAll("\n", "\r\n"))],
  ["with CR", utf8(CLEAN.replaceAll("\n", "\r"))],
  ["with a byte-order mark", utf8(`\uFEFF${CLEAN}`)],
  ["as UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["as big-endian UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16()],
  ["as UTF-16 with no mark", Buffer.from(CLEAN, "utf16le")],
  ["as Windows-1252", Buffer.from(CLEAN.replace("—", "\u0097"), "latin1")],
  ["with headings in capitals", utf8(CLEAN.replace(/^#{2,} .*/gm, (line) => line.toUpperCase()))],
  ["with star bullets", utf8(CLEAN.replace(/^( *)- /gm, "$1* "))],
  [
    "with plus bullets and tabs",
    utf8(CLEAN.replace(/^ {2}- /gm, "\t- ").replace(/^(\t?)- /gm, "$1+\t")),
  ],
  [
    "with no-break and trailing spaces",
    utf8(CLEAN.replace(/(#|-) /g, "$1\u00a0").replaceAll("\n", "  \n")),
  ],
  [
    "with tilde fences and no blank lines",
    utf8(CLEAN.replaceAll("```", "~~~").replace(/\n+/g, "\n")),
  ],
  ["with a commented-out line", utf8(CLEAN.replace("- web/", "<!--\n- AB-500\n-->\n- web/"))],
])("a packet saved %s reads the same", (_, bytes) => {
  expect(summary(decodeText(bytes))).toEqual(EXPECTED);
});

test("what a packet leaves out has a default, and the template reads as it looks", () => {
  const defaults = { size: "M", review_level: 2, needs: [], file_scope: [] };
  expect(summary("", "cd-7-dark-mode")).toEqual({
    ...defaults,
    id: "CD-7",
    name: "dark mode",
    steps: [],
  });
  const template = packetTemplate({ id: "CD-8", name: "Light mode" });
  expect(summary(template)).toEqual({
    ...defaults,
    id: "CD-8",
    name: "Light mode",
    steps: [1, 1, 1, 2],
  });
});

test.each([
  ["- **None** (though AB-1 is related)", []],
  ["None.", []],
  [
    "- AB-1\n* **ab-2**, not AB-9\nAB-3\n**Requires:** AB-4\nRequires: API/AB-5\n- AB-1",
    ["AB-1", "AB-2", "AB-3", "AB-4", "api/AB-5"],
  ],
  ["This packet, ME-1, follows AB-1 and `ab-2`.", ["AB-1", "AB-2"]],
  ["- Nonessential: see AB-1", ["AB-1"]],
])("the dependencies %j are %j", (section, needs) => {
  expect(summary(`# Task: ME-1 - Mine\n## Dependencies\n${section}`).needs).toEqual(needs);
});

function plan(files: Record<string, string>, target: string, config = "") {
  const { found, problems: unknown } = discover(
    Object.keys(files),
    target,
    readConfig(config).config,
  );
  const { packets, problems } = resolvePackets(found, (path) => files[path]);
  return {
    needs: Object.fromEntries(packets.map(({ id, needs }) => [id, needs])),
    problems: [...unknown, ...problems].map(({ code, file, line }) => `${file}:${line} ${code}`),
    messages: problems.map(({ message }) => message).join("\n"),
  };
}

const needing = (...ids: string[]) => `## Dependencies\n${ids.map((id) => `- ${id}`).join("\n")}`;
const AREAS = JSON.stringify({
  task_areas: { Web: { path: "./work/web/" }, api: { path: "work\\api" } },
});

test("finished and archived packets satisfy a dependency, and never run", () => {
  const files = {
    "work/web/W-1-a/PROMPT.md": needing("A-1", "W-8", "W-2", "web/W-2"),
    "work/web/W-2-b/PROMPT.md": "Do it.",
    "work/web/deeper/W-3-c/PROMPT.md": "",
    "work/web/archive/W-8-old/.DONE": "",
    "work/web/archive/W-9-shelved/PROMPT.md": "",
    "work/api/A-1-done/PROMPT.md": "",
    "work/api/A-1-done/.DONE": "",
  };
  for (const target of ["all", "WEB", "work/web/", "work/web/W-1-a/PROMPT.md ./work/web/W-2-b"]) {
    expect(plan(files, target, AREAS)).toMatchObject({
      needs: { "W-1": ["W-2"], "W-2": [] },
      problems: [],
    });
    expect(Object.keys(plan(files, target, AREAS).needs)).toHaveLength(2);
  }
});

test("every planning error is reported at once, with its file and line", () => {
  const files = {
    "work/web/nameless/PROMPT.md": "# Something",
    "work/web/W-1-a/PROMPT.md": needing("W-2"),
    "work/web/W-1-b/PROMPT.md": "\n# Task: W-1 - Again",
    "work/web/W-2-a/PROMPT.md": needing("W-3"),
    "work/web/W-3-a/PROMPT.md": needing("X-9", "W-3", "A-1", "S-1", "W-1"),
    "work/web/S-1-a/.DONE": "",
    "work/api/S-1-b/.DONE": "",
    "work/api/A-1-a/PROMPT.md": "",
  };
  const { problems, messages } = plan(files, "web nowhere", AREAS);
  expect(problems).toEqual([
    "nowhere:1 unknown_target",
    "work/web/W-1-b/PROMPT.md:2 duplicate_id",
    "work/web/nameless/PROMPT.md:1 parse_missing_id",
    "work/web/W-3-a/PROMPT.md:2 dep_unresolved",
    "work/web/W-3-a/PROMPT.md:3 dep_unresolved",
    "work/web/W-3-a/PROMPT.md:4 dep_pending",
    "work/web/W-3-a/PROMPT.md:5 dep_ambiguous",
    "work/web/W-1-a/PROMPT.md:2 dep_unresolved",
  ]);
  expect(messages).toContain("W-1 → W-2 → W-3 → W-1");
});

test.each([
  ['{\n"max_lanes": 0\n}', 2, "max_lanes"],
  ['{\n\n"max_lane": 2\n}', 3, "max_lane"],
  ['{\n"max_lanes": 2,\n}', 3, "not JSON"],
])("the config %j is refused at its line", (text, line, cause) => {
  expect(readConfig(text).problems).toMatchObject([
    { line, message: expect.stringContaining(cause) },
  ]);
});

test.each(["", " \r\n\n"])("a PROMPT.md that holds only %j is a planning error", (text) => {
  const found = [{ folder: "tasks/AB-001-cart", area: "tasks", state: "pending" }];
  expect(resolvePackets(found, () => text).problems).toMatchObject([
    { code: "empty_prompt", file: "tasks/AB-001-cart/PROMPT.md" },
  ]);
});
