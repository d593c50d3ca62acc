import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSchema, type GraphQLSchema } from "graphql";
import { ROOT } from "./sandbox.ts";

const SDK = join(ROOT, "node_modules/@linear/sdk/dist");
const BUILT_IN = ["ID", "String", "Boolean", "Int", "Float"];

/** `Maybe<Array<User>>` is `[User!]`. */
function typeOf(written: string): string {
  const [, wrapper, inner] = /^(\w+)<(.*)>$/.exec(written) ?? [];
  if (wrapper === "Array") return `[${typeOf(inner)}]!`;
  return wrapper ? typeOf(inner).slice(0, -1) : `${written.replace(/^Scalars\["(\w+)"\]$/, "$1")}!`;
}

/** The SDK's declarations are generated from Linear's published schema, type for type. */
function schemaFromDeclarations(): string {
  const file = readdirSync(SDK).find((name) => /^index-.*\.d\.mts$/.test(name));
  const text = readFileSync(join(SDK, file), "utf8")
    .replace(/\/\*[^]*?\*\//g, "")
    .replaceAll("$1", "");
  const blocks = new Map(
    [...text.matchAll(/^type (\w+) = (?:\w+ & )*\{\n([^]*?)^\};/gm)].map(([, name, body]) => [
      name,
      body,
    ]),
  );
  const definitions = new Map<string, string>();

  function fieldsOf(name: string, kind: "type" | "input"): string[] {
    return [...(blocks.get(name) ?? "").matchAll(/^ +(?!__)(\w+)(\??): (.+);$/gm)].map(
      ([, field, optional, written]) => {
        const type = typeOf(written);
        define(/\w+/.exec(type)[0], kind);
        const given =
          kind === "type"
            ? fieldsOf(`${name}${field[0].toUpperCase()}${field.slice(1)}Args`, "input")
            : [];
        return `${field}${given.length > 0 ? `(${given.join()})` : ""}: ${optional ? type.replace(/!$/, "") : type}`;
      },
    );
  }
  function define(name: string, kind: "type" | "input"): void {
    if (definitions.has(name) || BUILT_IN.includes(name)) return;
    // Enums and unions are left as scalars: Sluice sends none, and asks for none.
    definitions.set(name, `scalar ${name}`);
    const fields = fieldsOf(name, kind);
    if (fields.length > 0) definitions.set(name, `${kind} ${name} { ${fields.join("\n")} }`);
  }
  for (const root of ["Query", "Mutation"]) define(root, "type");
  return [...definitions.values()].join("\n");
}

let schema: GraphQLSchema;

/** Set SLUICE_TEST_LINEAR_SCHEMA to the path of Linear's own `schema.graphql` to use that instead. */
export function linearSchema(): GraphQLSchema {
  const path = process.env.SLUICE_TEST_LINEAR_SCHEMA;
  return (schema ??= buildSchema(path ? readFileSync(path, "utf8") : schemaFromDeclarations(), {
    assumeValid: true,
  }));
}
