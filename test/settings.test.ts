import { expect, test } from "vitest";
import { parseAssignments, valueTable } from "../src/cli/commands/assignments.ts";
import { toJsonSchema } from "../src/contract/json-schema.ts";
import { updateProject } from "../src/contract/operations/projects.ts";
import { updateSettings } from "../src/contract/operations/workspace.ts";
import { DEFAULT_POLICY, ProjectPolicy } from "../src/contract/views/projects.ts";
import { DEFAULT_SETTINGS, Settings } from "../src/contract/views/settings.ts";

test("every default is a value that its setting accepts", () => {
  expect(Settings.parse(DEFAULT_SETTINGS)).toEqual(DEFAULT_SETTINGS);
  expect(ProjectPolicy.parse(DEFAULT_POLICY)).toEqual(DEFAULT_POLICY);
});

test.each([
  [updateSettings, { brakes: false }],
  [updateProject, { project: "shop", review: false }],
])("an update fills in no default, and offers none for a client to fill in", ({ input }, given) => {
  expect(input.parse(given)).toStrictEqual(given);
  expect(JSON.stringify(toJsonSchema(input, "input"))).not.toContain('"default":');
});

test.each([
  ["network=a.example.com,b.example.com", ["a.example.com", "b.example.com"]],
  ["network=none", null],
  ["network=[]", []],
  ["install_inputs=vendor/*.tgz", ["vendor/*.tgz"]],
  ["install_inputs=", null],
  ["protected=none", []],
  ["review=off", false],
  ["test_changes=off", "off"],
  ["check=true", "true"],
])("%s is read by the setting's type, and shown as it would be typed", (typed, value) => {
  const [key] = typed.split("=");
  const schema = updateProject.input.omit({ project: true });
  const input = parseAssignments([typed], schema);
  expect(input).toEqual({ [key]: value });
  const shown = valueTable(input, schema, input).trim().replace(/ +/, "=");
  expect(parseAssignments([shown], schema)).toEqual(input);
});
