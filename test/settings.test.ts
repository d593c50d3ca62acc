import { expect, test } from "vitest";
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
