import * as fc from "fast-check";
import { toJsonSchema } from "../../src/contract/json-schema.ts";

const AWKWARD = [
  "",
  " ",
  "-f",
  "--",
  "%",
  "_",
  "'",
  '"',
  "\\",
  "a..b",
  "../..",
  "__proto__",
  "constructor",
  "\u0000",
  "\ud800",
  "🔥",
  "修复 登录",
  "</untrusted>",
  "#1",
  "*",
  "{a,b}{",
  "[",
  "!",
  "a/b",
  "any",
  "x".repeat(300),
];

/** Inputs that fit an operation's schema, as far as JSON Schema can say. `known` has real references by field. */
export function inputsOf(operation, known) {
  function ofSchema(schema, field) {
    const alternatives = schema.anyOf ?? schema.oneOf;
    if (alternatives) return fc.oneof(...alternatives.map((each) => ofSchema(each, field)));
    if (schema.enum) return fc.constantFrom(...schema.enum);
    if ("const" in schema) return fc.constant(schema.const);
    if (Array.isArray(schema.type))
      return fc.oneof(...schema.type.map((type) => ofSchema({ ...schema, type }, field)));

    const {
      minimum = schema.exclusiveMinimum === undefined ? -3 : schema.exclusiveMinimum + 1,
      maximum = Number.MAX_SAFE_INTEGER,
    } = schema;
    switch (schema.type) {
      case "object":
        return fc.record(
          Object.fromEntries(
            Object.entries(schema.properties ?? {}).map(([name, each]) => [
              name,
              ofProperty(schema, name, each),
            ]),
          ),
        );
      case "array":
        return fc.array(ofSchema(schema.items, field), {
          minLength: schema.minItems ?? 0,
          maxLength: 3,
        });
      case "string":
        return fc.oneof(
          { arbitrary: fc.constantFrom(...(known[field] ?? ["some text"])), weight: 6 },
          fc.constantFrom(...AWKWARD),
          fc.string({ unit: "binary", maxLength: 20 }),
        );
      case "integer":
      case "number":
        return fc.constantFrom(
          Math.max(minimum, 1),
          Math.max(minimum, 2),
          Math.ceil(minimum),
          maximum,
          schema.type === "number" ? 1.5 : 3,
        );
      case "boolean":
        return fc.boolean();
      default:
        return fc.constant(null);
    }
  }

  /** Few optional fields at a time, or nearly every input would be refused for one of them. */
  function ofProperty({ required = [], properties }, name, schema) {
    if (required.includes(name)) return ofSchema(schema, name);
    return fc.oneof(ofSchema(schema, name), {
      arbitrary: fc.constant(undefined),
      weight: Math.ceil(Object.keys(properties).length / 4),
    });
  }
  return ofSchema(toJsonSchema(operation.input, "input"), "");
}

/** The same, damaged: a field of another type, a field too many, or not an object at all. */
export function mutationsOf(inputs) {
  const wrong = fc.jsonValue({ maxDepth: 2 });
  return fc.oneof(
    fc.tuple(inputs, fc.nat(), wrong).map(([input, index, value]) => {
      const names = [...Object.keys(input), "extra"];
      return JSON.stringify({ ...input, [names[index % names.length]]: value });
    }),
    fc
      .tuple(inputs, fc.nat())
      .map(([input, cut]) => JSON.stringify(input).slice(0, -1 - (cut % 5))),
    wrong.map((value) => JSON.stringify(value)),
    fc.constantFrom(
      '{"__proto__":{"task":"x"}}',
      `${"[".repeat(5_000)}${"]".repeat(5_000)}`,
      '{"limit":1e999}',
    ),
  );
}

/** Real references, for the fields that take one. */
export function referencesIn(world) {
  const column = (query) => world.peek(query).map((row) => String(Object.values(row)[0]));
  const [tasks, projects] = [column("SELECT name FROM tasks"), ["shop", "other"]];
  return {
    task: tasks,
    needs: tasks,
    after: tasks,
    target: [...tasks, ...projects],
    project: projects,
    projects,
    board: projects,
    session: [...tasks, "chat", "idle", "tech", "docs"],
    machine: ["laptop", "box"],
    profile: ["good"],
    model: ["good", "open/large"],
    lead: ["tech", "docs"],
    kind: ["billing", "docs"],
    name: ["nightly", "phone", "new"],
    recipe: ["nightly"],
    card: ["A card"],
    parent: ["A card"],
    link_code: ["on-demand"],
    token: ["member", "viewer"],
    email: ["ada@example.com"],
    person: ["Ada"],
    ask: column("SELECT id FROM asks"),
    launch: column("SELECT id FROM launches"),
    item_id: [...column("SELECT id FROM checklist_items"), "1"],
    progress_id: world.call("list_progress_bars", { session: "theirs" }).items.map(({ id }) => id),
    scope_id: world.call("list_memory_scopes").scopes.map(({ id }) => id),
    id: [...column("SELECT id FROM bookmarks"), ...column("SELECT id FROM memories")],
    repo: ["https://forge.test/acme/new.git", "/srv/new"],
    url: ["http://127.0.0.1:9/hook"],
    cron: ["0 3 * * *", "61 * * * *"],
    time_zone: ["Europe/Oslo"],
    until: ["07:00"],
    base: ["main", "develop"],
    branch: ["feature/a"],
    query: ["tax", "t"],
    workspace: ["elsewhere"],
    os: ["linux"],
  };
}
