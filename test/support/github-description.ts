import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { ROOT } from "./sandbox.ts";

const DESCRIPTIONS = "test/agents/node_modules/@octokit/openapi/generated";
const EMPTY = { string: "", integer: 0, number: 0, boolean: false, array: [] };

const loaded = new Map<string, { description; ajv: Ajv }>();
/** Of the route that was described last. A request is checked and answered without a pause. */
let current = "";

/** A reviver would do the same, but makes `JSON.parse` several times slower. */
function withoutNullable(node) {
  if (typeof node !== "object" || node === null) return node;
  for (const key of Object.keys(node)) node[key] = withoutNullable(node[key]);
  if (node.nullable !== true) return node;
  const { nullable: _nullable, ...schema } = node;
  return { anyOf: [{ type: "null" }, schema] };
}

/** GitHub's own OpenAPI description, with `nullable` rewritten in the terms of JSON Schema. */
function load() {
  const known = loaded.get(current);
  if (known) return known;
  const description = withoutNullable(
    JSON.parse(readFileSync(join(ROOT, DESCRIPTIONS, `${current}.json`), "utf8")),
  );
  const ajv = new Ajv({
    strict: false,
    validateFormats: false,
    validateSchema: false,
    inlineRefs: false,
  });
  ajv.addSchema({ components: { schemas: description.components.schemas } }, "github");
  loaded.set(current, { description, ajv });
  return { description, ajv };
}

function follow(node) {
  if (!node?.$ref) return node;
  const path = node.$ref.split("/").slice(1);
  return follow(path.reduce((parent, name) => parent[name], load().description));
}

const validators = new WeakMap();

function violations(schema, value, what: string): string[] {
  const { ajv } = load();
  if (!validators.has(schema)) {
    const linked = JSON.stringify(schema).replaceAll('"#/components/', '"github#/components/');
    validators.set(schema, ajv.compile(JSON.parse(linked)));
  }
  const validate = validators.get(schema);
  return validate(value) ? [] : [`${what}: ${ajv.errorsText(validate.errors)}`];
}

/** Adds the required fields that `value` leaves out, each with the emptiest value allowed. */
function complete(node, value) {
  const schema = follow(node);
  if (value === null || schema === undefined) return value;
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices?.[0].type === "null") return value === undefined ? null : complete(choices[1], value);
  // Each kind of an issue's event has a schema of its own, named after it.
  const kind = choices?.find(({ $ref }) => $ref?.endsWith(`/${value?.event}-issue-event`));
  if (kind) return complete(kind, value);
  if (choices)
    return choices.length > 2 && value
      ? value
      : complete(choices.at(value && typeof value === "object" ? -1 : 0), value);
  if (schema.allOf) return schema.allOf.reduce((sum, part) => complete(part, sum), value);
  if (Array.isArray(value)) return value.map((item) => complete(schema.items, item));
  if (schema.type in EMPTY) return value ?? schema.enum?.[0] ?? EMPTY[schema.type];
  const names = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})]);
  return Object.fromEntries(
    [...names].map((name) => [name, complete(schema.properties?.[name], value?.[name])]),
  );
}

/** Holds one route to the description. Each check gives what is wrong. */
export function describeRoute(edition: string, method: string, path: string) {
  current = edition;
  const operation = load().description.paths[path][method.toLowerCase()];
  const route = `${method} ${path}`;
  const schemaOf = (holder) => follow(holder)?.content?.["application/json"]?.schema;
  return {
    checkRequest(query: URLSearchParams, body: object | undefined): string[] {
      const known = operation.parameters.map((parameter) => follow(parameter).name);
      const schema = schemaOf(operation.requestBody);
      const fields = Object.keys((schema?.anyOf?.[1] ?? schema)?.properties ?? {});
      return [
        ...[...query.keys()].filter((name) => !known.includes(name)),
        ...Object.keys(body ?? {}).filter((name) => !fields.includes(name)),
      ]
        .map((name) => `${route} has no parameter ${name}`)
        .concat(schema && body ? violations(schema, body, `The request of ${route}`) : []);
    },
    reply(status: number, partial: unknown): { body: unknown; problems: string[] } {
      if (!(status in operation.responses)) {
        return { body: partial, problems: [`${route} never answers ${status}`] };
      }
      const schema = schemaOf(operation.responses[status]);
      if (!schema) return { body: partial, problems: [] };
      const body = complete(schema, partial);
      return { body, problems: violations(schema, body, `The reply of ${route}`) };
    },
  };
}
