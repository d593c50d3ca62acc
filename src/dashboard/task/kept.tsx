import { fetchCommand } from "../../client/format.ts";
import type { TaskDetails } from "../../client/index.ts";
import { CopyLine, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";

export function Kept({ kept }: Pick<TaskDetails, "kept">) {
  if (kept.length === 0) return null;
  return (
    <Section title="Work set aside">
      <ul className="stack">
        {kept.map((work) => (
          <li key={`${work.machine} ${work.ref}`} className="stack tight">
            <p className="plain-text">
              {work.reason} <Time at={work.at} />
            </p>
            <p className="muted small">
              To get it, run this in your checkout{work.machine && ` on ${work.machine}`}:
            </p>
            <CopyLine text={fetchCommand(work)} />
          </li>
        ))}
      </ul>
    </Section>
  );
}
