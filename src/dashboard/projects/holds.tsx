import { Link } from "wouter";
import type { Project } from "../../client/index.ts";
import { Notice } from "../components/feedback.tsx";
import { Sentence } from "../components/inline.tsx";
import { holdInPageWords } from "../components/wording.ts";

/** What is wrong with projects, away from their own pages, with the way to put it right. */
export function ProjectHolds({ projects }: { projects: readonly Project[] }) {
  return projects.flatMap(({ id, name, holds }) =>
    holds.map((hold) => (
      <Notice key={id + hold.kind + hold.reason} tone="warn">
        <Sentence text={holdInPageWords(hold)} />{" "}
        <Link className="link" href={`/projects/${id}`}>
          Open the rules of {name}
        </Link>
      </Notice>
    )),
  );
}
