import { basename } from "node:path";

/** A lockfile where the task began, on the base, in the task, and as git merged it. */
export type Sides = Readonly<Record<"before" | "ours" | "theirs" | "marked", string>>;

export interface Tool {
  readonly command: string;
  /** The text that it starts from. */
  readonly from: (sides: Sides) => string;
}

export const MARKER = /^(<{7}|={7}|>{7}|\|{7})( .*)?\n/gm;

const conflicts: Tool["from"] = ({ marked }) => marked;
const base: Tool["from"] = ({ ours }) => ours;
const bothSides: Tool["from"] = ({ marked }) => marked.replace(MARKER, "");
/** Git's own markers often leave npm an ancestor that is not JSON, and then it upgrades everything. */
const wholeFiles: Tool["from"] = ({ before, ours, theirs }) =>
  ["<<<<<<<", ours, "|||||||", before || "{}", "=======", theirs, ">>>>>>>", ""].join("\n");

/** Yarn 2 and later read markers only while git is in the middle of a merge. */
function mergedParagraphs(sides: Sides): string {
  const split = (text: string) => new Set(text.trim().split(/\n{2,}/));
  const [before, ours, theirs] = [split(sides.before), split(sides.ours), split(sides.theirs)];
  const isKept = (entry: string) => !before.has(entry) || (ours.has(entry) && theirs.has(entry));
  return `${[...new Set([...ours, ...theirs])].filter(isKept).join("\n\n")}\n`;
}

const NPM: Tool = {
  from: wholeFiles,
  command: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
};
const YARN_1 = "yarn install --ignore-scripts --ignore-engines --non-interactive";
/** Yarn 1 would ignore the mode, run every script, and write the file in its own format. */
const YARN_BERRY =
  "yarn --version | grep -qv '^1\\.' && yarn install --mode update-lockfile --no-immutable";

const TOOLS = new Map<string, Tool>([
  ["package-lock.json", NPM],
  ["npm-shrinkwrap.json", NPM],
  [
    "pnpm-lock.yaml",
    {
      from: conflicts,
      command: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    },
  ],
  [
    "yarn.lock",
    {
      from: mergedParagraphs,
      command: `if grep -q '^__metadata' yarn.lock; then ${YARN_BERRY}; else ${YARN_1}; fi`,
    },
  ],
  ["Cargo.lock", { from: base, command: "cargo update --workspace" }],
  ["uv.lock", { from: base, command: "uv lock --no-build" }],
  ["poetry.lock", { from: base, command: "poetry lock --no-interaction" }],
  ["go.sum", { from: bothSides, command: "go mod tidy" }],
]);

export function findTool(path: string): Tool | undefined {
  return TOOLS.get(basename(path));
}
