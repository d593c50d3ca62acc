import { expect, test } from "vitest";
import { OPERATIONS } from "../src/contract/index.ts";
import { toJsonSchema } from "../src/contract/json-schema.ts";
import { REFUSAL_STATUS } from "../src/contract/refusal.ts";
import { Role } from "../src/contract/roles.ts";
import { toolsOf } from "../src/contract/tools.ts";
import { PROJECT_SETTINGS } from "../src/contract/views/projects.ts";
import { WORKSPACE_SETTINGS } from "../src/contract/views/settings.ts";

const INTRODUCTION = `# API and tool reference

\`npm run reference\` writes this page from \`src/contract\`, and the tests fail while it is out of date.

An operation has one name everywhere: \`POST /v1/workspaces/{workspace}/{operation}\` with a JSON body and \`Authorization: Bearer TOKEN\`, an [MCP](mcp.md) tool, \`client.call(operation, input)\`, and \`sluice call OPERATION JSON\`. A write takes an optional \`Idempotency-Key\`, whose reply is kept for a day. \`GET /v1/openapi.json\` has every schema in full. Times are milliseconds since 1970.`;

const code = (word) => `\`${word}\``;
const cell = (text) => text.replaceAll("|", "\\|");

function table(header, rows) {
  const line = (cells) => `| ${cells.map(cell).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}

function typeOf(schema) {
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return [...new Set(alternatives.map(typeOf))].join(" or ");
  if (schema.enum) return schema.enum.map(code).join(", ");
  if ("const" in schema) return code(schema.const);
  if (schema.type === "array") return `list of ${typeOf(schema.items)}`;
  if (schema.properties) return code(`{${Object.keys(schema.properties).join(", ")}}`);
  return [schema.type ?? "anything"].flat().join(" or ");
}

function inputRows({ properties = {}, required = [] }) {
  return Object.entries(properties).map(([name, schema]) => [
    required.includes(name) ? `**${code(name)}**` : code(name),
    typeOf(schema),
    [schema.description, "default" in schema && `Default: ${code(schema.default)}`]
      .filter(Boolean)
      .join(". "),
  ]);
}

function describeOperation({ name, summary, roles, personRoles = [], effect, input, output }) {
  const rows = inputRows(toJsonSchema(input, "input"));
  return [
    `### ${name}`,
    summary,
    `Effect: ${effect}. Roles: ${[...roles, ...personRoles.filter((role) => !roles.includes(role)).map((role) => `a named ${String(role)}`)].join(", ")}. Result: ${typeOf(toJsonSchema(output, "output"))}.`,
    ...(rows.length > 0 ? [table(["Input", "Type", "Notes"], rows)] : []),
  ];
}

function settingsTable(settings) {
  const rows = Object.entries(settings).map(([name, setting]) => [
    code(name),
    typeOf(toJsonSchema(setting.schema, "input")),
    code(JSON.stringify(setting.default)),
    setting.label,
    setting.help,
  ]);
  return table(["Setting", "Type", "Default", "On the dashboard", "Notes"], rows);
}

function reference() {
  const codes = Object.entries(
    Object.groupBy(Object.keys(REFUSAL_STATUS), (name) => REFUSAL_STATUS[name]),
  );
  const tools = Role.options.map((role) => [
    role,
    toolsOf(role)
      .map(({ name }) => code(name))
      .join(", "),
  ]);
  const sections = [
    INTRODUCTION,
    "## Refusals",
    'A refusal is `{"error": {"code", "message"}}`, and changes nothing. If the message names a field or an operation, the error also has `parts`: the same sentence as a list of text and `{"name"}` items, for a program that words those names its own way.',
    table(
      ["Status", "Codes"],
      codes.map(([status, names]) => [status, names.map(code).join(", ")]),
    ),
    "## MCP tools by role",
    table(
      ["Role", "Tools"],
      tools.filter(([, names]) => names !== ""),
    ),
    "## Workspace settings",
    "Change these with `sluice settings KEY=VALUE`, on the dashboard's Settings page, or with `update_settings`. A setting that is left out keeps its value.",
    settingsTable(WORKSPACE_SETTINGS),
    "## Project settings",
    "Change these with `sluice project set KEY=VALUE`, on the project's page, or with `update_project`. A setting that is left out keeps its value.",
    settingsTable(PROJECT_SETTINGS),
    "## Operations",
    "Inputs in bold are required.",
    ...OPERATIONS.toSorted((a, b) => (a.name < b.name ? -1 : 1)).flatMap(describeOperation),
  ];
  return `${sections.join("\n\n")}\n`;
}

test("docs/api.md says what the contract declares (if not: npm run reference)", async () => {
  await expect(reference()).toMatchFileSnapshot("../docs/api.md");
});
