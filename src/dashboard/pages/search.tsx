import { Search } from "lucide-react";
import { Link } from "wouter";
import { withoutUntrustedTags } from "../../client/format.ts";
import { Empty, Loaded, ReadAt } from "../components/feedback.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Pager } from "../components/pager.tsx";
import { Highlighted, itemHref, SearchBox } from "../components/search-box.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";

export function SearchPage() {
  const [query = ""] = useParameter("q");
  const [cursor, setCursor] = useParameter("cursor");
  const result = useRead(
    "search_conversations",
    { query, scope: "all", include_archived: true, cursor },
    { keepsPrevious: true },
  );
  return (
    <Page title="Search" layout="narrow">
      <SearchBox label="Search every session" />
      <Loaded query={result}>
        {({ hits }) =>
          hits.length === 0 ? (
            <Empty icon={Search} title={query ? "Nothing matches" : "Find what was said"}>
              Search looks for your exact text, in any case, in what you and the agents wrote.
            </Empty>
          ) : (
            <ol className="card rows">
              {hits.map((hit) => (
                <li key={`${hit.session_id}:${hit.item_id}`}>
                  <div className="row">
                    <Link className="clip" href={itemHref(hit)}>
                      <strong>{hit.task_name ?? hit.session_name}</strong>
                    </Link>
                    <span className="grow muted small nowrap">
                      {hit.kind === "user" ? "prompt" : "agent"}
                    </span>
                    {hit.archived && <Badge>archived</Badge>}
                    <Time at={hit.at} />
                  </div>
                  <p className="muted">
                    <Highlighted text={withoutUntrustedTags(hit.snippet)} query={query} />
                  </p>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
      <Pager at={cursor} next={result.data?.next_cursor} go={setCursor} />
      {query && <ReadAt query={result} />}
    </Page>
  );
}
