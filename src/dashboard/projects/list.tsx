import { Link } from "wouter";
import { words } from "../../client/format.ts";
import { Holds, Loaded } from "../components/feedback.tsx";
import { Badge } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Facts } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { AddProjectButton } from "./add-project.tsx";
import { NoProject } from "./no-project.tsx";

export function ProjectsPage() {
  const query = useRead("list_projects", {});
  return (
    <Page title="Projects" actions={query.data?.projects.length ? <AddProjectButton /> : null}>
      <Loaded query={query}>
        {({ projects }) =>
          projects.length === 0 ? (
            <NoProject />
          ) : (
            <div className="tiles">
              {projects.map(({ id, name, repo, base, check, merge, method, protection, holds }) => (
                <section key={id} className="card padded stack">
                  <div className="row">
                    <h2 className="grow clip ask-title">
                      <Link href={`/projects/${id}`}>{name}</Link>
                    </h2>
                    <Badge>{protection}</Badge>
                  </div>
                  <Holds holds={holds} />
                  <Facts
                    entries={{
                      Repository: <code>{repo}</code>,
                      Base: base && <code>{base}</code>,
                      Check: check ? <code>{check}</code> : "None",
                      Merge: `${words(method)},  ${merge === "auto" ? "by itself" : "when you approve"}`,
                    }}
                  />
                  <div className="row">
                    <Link className="button" href={`/tasks?project=${encodeURIComponent(name)}`}>
                      Tasks
                    </Link>
                    <Link className="button" href={`/projects/${id}`}>
                      Rules
                    </Link>
                  </div>
                </section>
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
