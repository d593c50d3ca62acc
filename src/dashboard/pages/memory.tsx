import { useQuery } from "@tanstack/react-query";
import { Brain, Plus } from "lucide-react";
import type { Output } from "../../client/index.ts";
import { Button, FormButton } from "../components/dialog.tsx";
import { Empty, Loaded, Problem } from "../components/feedback.tsx";
import { Filter, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { ActionMenu } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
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

function save({ id, generation }: Scope, values: Values, earlier?: Summary): Promise<unknown> {
  const title = values.text("title");
  const key = earlier?.key ?? title.toLowerCase().replace(/\s+/g, "-").slice(0, 120);
  return call("save_memory", {
    scope_id: id,
    generation,
    key,
    title,
    body: values.text("body"),
    revision: earlier?.revision,
  });
}

function EntryFields({ title, body }: { title?: string; body?: string }) {
  return (
    <>
      <TextField name="title" label="Title" value={title} required />
      <TextField name="body" label="Fact" value={body} rows={5} required />
    </>
  );
}

function Entry({ entry, scopes }: { entry: Summary; scopes: readonly Scope[] }) {
  const { id, title, actor, revision, updated_at } = entry;
  const scope = scopes.find((each) => each.id === entry.scope_id);
  const body = useQuery({
    queryKey: ["memory", id, revision],
    queryFn: async () => (await call("read_memory", { id })).text,
    meta: { topics: [] },
  }).data;
  const wider = scopes.filter(
    ({ level }) => level === "workspace" || (level === "project" && scope?.level === "task"),
  );
  return (
    <li>
      <div className="row">
        <strong className="clip">{title}</strong>
        {actor !== "human" && <Badge tone="merged">by an agent</Badge>}
        <span className="grow" />
        <Time at={updated_at} />
        <ActionMenu
          label={`Controls for ${title}`}
          actions={[
            scope !== undefined &&
              body !== undefined && {
                label: "Edit",
                explanation: "Later launches get the new text.",
                fields: <EntryFields title={title} body={body} />,
                run: (values) => save(scope, values, entry),
              },
            scope?.level !== "workspace" && {
              label: "Promote",
              explanation: "More agents will see it.",
              fields: <SelectField name="scope" label="To" choices={titled(wider)} />,
              run: (values) => call("promote_memory", { id, scope_id: values.text("scope") }),
            },
            {
              label: "Delete",
              explanation: "No later launch will see it.",
              isDangerous: true,
              run: () => call("delete_memory", { id }),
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
    { query: query ?? "" },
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
  const next = query ? null : page.next_cursor;
  return (
    <>
      <ul className="card rows">
        {page.items.map((entry) => (
          <Entry key={entry.id} entry={entry} scopes={scopes} />
        ))}
      </ul>
      {(next || cursor) && (
        <div className="form-actions">
          <Button label={next ? "Next" : "First"} onClick={() => setCursor(next ?? "")} />
        </div>
      )}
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
      <FormButton
        label="Add a memory"
        icon={Plus}
        submit="Save"
        onSubmit={(values) => save(scope, values)}
      >
        <EntryFields />
      </FormButton>
      <ActionMenu
        label="More controls"
        actions={[
          {
            label: "Clear this scope",
            explanation: "All its memories and proposals are deleted.",
            isDangerous: true,
            run: () => call("clear_memory_scope", { scope_id: scope.id }),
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
