import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { argument, command, option, required, sentence, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { orStdin } from "../terminal/input.ts";
import { indent, lines, paragraphs, section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { requireConsent } from "./consent.ts";
import { YES } from "./parameters.ts";

type Summary = Output<"list_memories">["items"][number];

const MEMORY = argument(text, "a memory's key or id");
const PROPOSAL = argument(text, "a proposal's id");
const SCOPE = option(text, "name", "workspace, or a project's or task's name");

async function requireScope(wanted = "workspace") {
  const { scopes } = await call("list_memory_scopes", {});
  const scope = scopes.find(({ id, name, level }) => [id, name, level].includes(wanted));
  if (scope) return scope;
  throw new UserError(
    `There is no scope "${wanted}". Scopes: ${scopes.map((s) => s.name).join(", ")}.`,
  );
}

async function listEntries(scope_id: string, cursor?: string): Promise<Summary[]> {
  const { items, next_cursor } = await call("list_memories", { scope_id, cursor, limit: 100 });
  return next_cursor ? [...items, ...(await listEntries(scope_id, next_cursor))] : items;
}

/** The id of the memory with this key. Anything else is taken for an id. */
async function memoryId(reference: string): Promise<string> {
  const { scopes } = await call("list_memory_scopes", {});
  const entries = await Promise.all(scopes.map(({ id }) => listEntries(id)));
  const ids = entries.flat().flatMap(({ id, key }) => (key === reference ? id : []));
  if (ids.length <= 1) return ids[0] ?? reference;
  throw new UserError(`Several scopes have the key "${reference}". Give an id: ${ids.join(", ")}.`);
}

function entryTable(items: readonly (Summary & { excerpt?: string })[]): string {
  return table(
    items.map(({ id, key, title, actor, excerpt }) => [
      dim(id),
      key,
      title === key ? "" : title,
      dim(excerpt ?? actor),
    ]),
  );
}

const listMemories = command({
  name: "list",
  summary: "List the memories, and the proposals that wait for you",
  parameters: { scope: SCOPE },
  async run({ scope }) {
    const chosen = scope
      ? [await requireScope(scope)]
      : (await call("list_memory_scopes", {})).scopes;
    const scopes = await Promise.all(
      chosen.map(async (each) => ({ ...each, items: await listEntries(each.id) })),
    );
    const { proposals } = await call("list_memory_proposals", {});
    show(
      { scopes, proposals },
      () =>
        paragraphs(
          ...scopes.map(({ level, name, items }) =>
            section(`${name} (${level})`, entryTable(items)),
          ),
          section(
            "Proposed",
            table(proposals.map(({ id, title, body }) => [dim(id), title, dim(body)])),
          ),
        ) || "No memories.",
    );
  },
});

const save = command({
  name: "save",
  summary: "Add or replace a memory",
  parameters: {
    key: argument(text, "its key, unique in its scope"),
    body: sentence("the fact, or - for stdin"),
    title: option(text, "text", "its title (default: the key)"),
    scope: SCOPE,
  },
  async run({ key, body, title, scope }) {
    const { id: scope_id, generation } = await requireScope(scope);
    const earlier = (await listEntries(scope_id)).find((entry) => entry.key === key);
    const entry = { key, title: title ?? earlier?.title ?? key, body: await orStdin(body) };
    await act(
      "save_memory",
      { ...entry, scope_id, generation, revision: earlier?.revision },
      (saved) =>
        done(`${saved.outcome === "applied" ? "Saved" : "Proposed"} ${key}  ${dim(saved.id)}`),
    );
  },
});

export const memory = {
  name: "memory",
  summary: "Keep the short facts that agents start with",
  commands: [
    listMemories,
    save,
    command({
      name: "show",
      summary: "Print one",
      parameters: { memory: MEMORY },
      run: async ({ memory }) =>
        act("read_memory", { id: await memoryId(memory) }, ({ memory, text }) =>
          lines(bold(memory.title), indent(text)),
        ),
    }),
    command({
      name: "search",
      summary: "Find those that hold some text",
      parameters: { query: sentence("the text") },
      run: (input) =>
        act("search_memories", input, ({ items }) => entryTable(items) || "Nothing matches."),
    }),
    command({
      name: "approve",
      summary: "Keep a proposed memory",
      parameters: { id: PROPOSAL },
      run: ({ id }) => act("settle_memory_proposal", { id, approve: true }, () => done("Kept.")),
    }),
    command({
      name: "reject",
      summary: "Discard a proposed memory",
      parameters: { id: PROPOSAL },
      run: ({ id }) =>
        act("settle_memory_proposal", { id, approve: false }, () => done("Discarded.")),
    }),
    command({
      name: "promote",
      summary: "Move one to a wider scope",
      parameters: { memory: MEMORY, scope: SCOPE },
      async run({ memory, scope }) {
        const input = { id: await memoryId(memory), scope_id: (await requireScope(scope)).id };
        await act("promote_memory", input, () => done("Promoted."));
      },
    }),
    command({
      name: "remove",
      summary: "Delete one",
      parameters: { memory: MEMORY },
      run: async ({ memory }) =>
        act("delete_memory", { id: await memoryId(memory) }, () => done("Removed.")),
    }),
    command({
      name: "clear",
      summary: "Delete all of a scope's memories",
      parameters: { scope: required(SCOPE), yes: YES },
      async run({ scope, yes }) {
        const { id, name } = await requireScope(scope);
        await requireConsent(yes, `This deletes every memory of ${name}.`);
        await act("clear_memory_scope", { scope_id: id }, ({ deleted }) =>
          done(`Deleted ${plural(deleted, "memory", "memories")}.`),
        );
      },
    }),
    command({
      name: "journal",
      summary: "Show what happened to memory, and what each turn read",
      parameters: { launch: option(text, "id", "only this launch") },
      run: (input) =>
        act(
          "list_memory_journal",
          input,
          ({ entries }) =>
            table(
              entries.map(({ at, action, key, by }) => [
                dim(relativeTime(at)),
                action,
                key ?? "",
                dim(by),
              ]),
            ) || "Nothing yet.",
        ),
    }),
  ],
};
