import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Brain, Plus } from "lucide-react";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { ActionMenu } from "../acting/menu.tsx";
import { Empty, Loaded, Problem } from "../components/feedback.tsx";
import { Filter } from "../components/filter.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Pager } from "../components/pager.tsx";
import { SearchBox } from "../components/search-box.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { useParameter } from "../data/use-parameter.ts";
import { MemoryProposal } from "../home/proposals.tsx";

type Scope = Output<"list_memory_scopes">["scopes"][number];
type Summary = Output<"list_memories">["items"][number];

const titled = (scopes: readonly Scope[]) =>
  Object.fromEntries(
    scopes.map(({ id, level, name }) => [
      id,
      level === "workspace" ? "Workspace" : `${name} (${level})`,
    ]),
  );

const FIELDS = [
  { name: "title", label: "Title" },
  { name: "body", label: "Fact", rows: 5 },
] as const;

/** A key outlives its title, so the title alone could name an entry that has since been renamed. */
function newKey(title: string): string {
  return `${title.toLowerCase().replace(/\s+/g, "-").slice(0, 100)}-${Date.now().toString(36).slice(-4)}`;
}

function Entry({ entry, scopes }: { entry: Summary; scopes: readonly Scope[] }) {
  const { id, title, actor, updated_at } = entry;
  const scope = scopes.find((each) => each.id === entry.scope_id);
  // While a newer revision is read, the text stays, and so does an open form's.
  const read = useQuery({
    queryKey: ["memory", id, entry.revision],
    queryFn: () => call("read_memory", { id }),
    meta: { topics: [] },
    placeholderData: keepPreviousData,
  }).data;
  const body = read?.text;
  const revision = read?.memory.revision;
  const wider = scopes.filter(
    ({ level }) => level === "workspace" || (level === "project" && scope?.level === "task"),
  );
  return (
    <li>
      <div className="row">
        <strong className="clip">{title}</strong>
        <Badge>{entry.scope_name}</Badge>
        {actor !== "human" && <Badge tone="merged">by an agent</Badge>}
        <span className="grow" />
        <Time at={updated_at} />
        <ActionMenu
          label={`Controls for ${title}`}
          actions={[
            scope !== undefined &&
              body !== undefined && {
                label: "Edit",
                submit: "Save",
                explanation: "Later launches get the new text.",
                operation: "save_memory",
                given: {
                  scope_id: scope.id,
                  generation: scope.generation,
                  key: entry.key,
                  revision,
                },
                current: { title, body },
                draft: `memory ${id}`,
                fields: FIELDS,
                done: "The memory is saved.",
              },
            scope?.level !== "workspace" && {
              label: "Promote",
              explanation: "More agents will see it.",
              operation: "promote_memory",
              given: { id },
              fields: [{ name: "scope_id", label: "To", choices: titled(wider) }],
              done: ({ memory }) => `${title} now belongs to ${memory.scope_name}.`,
              link: ({ memory }) => `/memory?scope=${memory.scope_id}`,
            },
            {
              label: "Delete",
              explanation: "No later launch will see it.",
              operation: "delete_memory",
              given: { id },
              done: `${title} is deleted.`,
            },
          ]}
        />
      </div>
      <p className="muted plain-text">{body}</p>
    </li>
  );
}

function Entries({ scope, scopes }: { scope: Scope; scopes: readonly Scope[] }) {
  const query = useParameter("q")[0]?.trim();
  const [cursor, setCursor] = useParameter("cursor");
  const listed = useRead("list_memories", { scope_id: scope.id, cursor }, { enabled: !query });
  const found = useRead(
    "search_memories",
    { query: query ?? "", cursor },
    { enabled: Boolean(query), keepsPrevious: true },
  );
  const page = (query ? found : listed).data;
  if (!page) return <Problem error={(query ? found : listed).error} />;
  if (page.items.length === 0) {
    return (
      <Empty icon={Brain} title={query ? "Nothing matches" : "Nothing is remembered here"}>
        Memories are short facts that agents start with, such as how the tests are run. They grant
        no permission.
      </Empty>
    );
  }

  return (
    <>
      <ul className="card rows">
        {page.items.map((entry) => (
          <Entry key={entry.id} entry={entry} scopes={scopes} />
        ))}
      </ul>
      <Pager at={cursor} next={page.next_cursor} go={setCursor} />
    </>
  );
}

function Journal() {
  const entries = useRead("list_memory_journal", { limit: 15 }).data?.entries ?? [];
  if (entries.length === 0) return null;
  return (
    <Section title="Journal">
      <ol className="stack tight">
        {entries.map(({ at, action, key, revision, by }, index) => (
          <li key={index} className="row muted">
            <span className="grow clip">
              {by} {action} {key && <code>{key}</code>}
              {revision !== null && `, revision ${revision}`}
            </span>
            <Time at={at} />
          </li>
        ))}
      </ol>
    </Section>
  );
}

export function MemoryPage() {
  const query = useRead("list_memory_scopes", {});
  const proposals = useRead("list_memory_proposals", {}).data?.proposals ?? [];
  const [chosen, choose] = useParameter("scope");
  const scopes = query.data?.scopes ?? [];
  const scope =
    scopes.find(({ id }) => id === chosen) ?? scopes.find(({ level }) => level === "workspace");
  const actions = scope && (
    <>
      <Filter label="Scope" choices={titled(scopes)} value={scope.id} onChange={choose} />
      <Action
        label="Add a memory"
        icon={Plus}
        submit="Save"
        operation="save_memory"
        given={{ scope_id: scope.id, generation: scope.generation }}
        fields={FIELDS}
        send={(input) => call("save_memory", { ...input, key: newKey(input.title) })}
        done="The memory is saved."
      />
      <ActionMenu
        label="More controls"
        actions={[
          {
            label: "Clear this scope",
            explanation: "All its memories and proposals are deleted.",
            operation: "clear_memory_scope",
            given: { scope_id: scope.id },
            done: ({ deleted }) =>
              `${deleted} ${deleted === 1 ? "memory is" : "memories are"} deleted.`,
          },
        ]}
      />
    </>
  );
  return (
    <Page title="Memory" layout="narrow" actions={actions}>
      <SearchBox label="Search every scope" />
      {proposals.map((proposal) => (
        <MemoryProposal key={proposal.id} proposal={proposal} />
      ))}
      <Loaded query={query}>{() => scope && <Entries scope={scope} scopes={scopes} />}</Loaded>
      <Journal />
    </Page>
  );
}
