import { CircleDashed, CircleDot, CircleHelp, GitMerge, X } from "lucide-react";
import { Link } from "wouter";
import {
  type Candidate,
  type DrawnLine,
  failureOf,
  holds,
  type ReadyTask,
  whenItLands,
} from "../../client/train.ts";
import { plural } from "../../contract/words.ts";
import { Badge, Sentence } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { noteOf } from "../tasks/marks.tsx";

const LOOKS = {
  building: { title: "Building", icon: CircleDashed, tone: "plain" },
  testing: { title: "Testing", icon: CircleDot, tone: "accent" },
  failed: { title: "Failed", icon: X, tone: "bad" },
  merging: { title: "Merging", icon: GitMerge, tone: "merged" },
} as const;

function Heading({ candidate, number }: { candidate: Candidate; number: number }) {
  const { title, tone } = LOOKS[candidate.stage];
  return (
    <th scope="col" className="candidate" data-tone={tone} title={candidate.reason ?? undefined}>
      <span className="visually-hidden">Candidate {number}: </span>
      <span className="toned stage">{title}</span>{" "}
      <span className="hint size">{plural(candidate.tasks.length, "task")}</span>
    </th>
  );
}

function Cell({ candidate, task }: { candidate: Candidate; task: ReadyTask }) {
  const { icon: Icon, tone } = LOOKS[candidate.stage];
  return (
    <td className="candidate">
      {holds(candidate, task) ? (
        <span className="aboard" data-tone={tone} role="img" aria-label="Included">
          <Icon />
        </span>
      ) : (
        <span className="visually-hidden">Not included</span>
      )}
    </td>
  );
}

function Row({ line, task, now }: { line: DrawnLine; task: ReadyTask; now: number }) {
  const when = whenItLands(task, now);
  return (
    <tr>
      <th scope="row">
        <div className="row wrap">
          <Link href={`/tasks/${task.id}`} className="clamp" title={task.name}>
            {task.name}
          </Link>
          {task.is_suspect && (
            <Badge tone="warn">
              <CircleHelp />
              Suspect
            </Badge>
          )}
          <span className="muted small lands-below">lands {when}</span>
        </div>
      </th>
      {line.candidates.map((candidate) => (
        <Cell key={candidate.id} candidate={candidate} task={task} />
      ))}
      <td className="lands">{when}</td>
    </tr>
  );
}

function explain({ tasks, candidates }: DrawnLine): string {
  if (tasks.some(({ is_suspect }) => is_suspect))
    return "A candidate failed. The suspects are tested apart to find the cause.";
  if (candidates.length === 0) return "No candidate is under test.";
  return "Each column is a candidate. When one passes, every task in it lands.";
}

/** What holds up the first task holds up its line. */
function WhyIdle({ first }: { first: ReadyTask }) {
  const task = useRead("get_task", { task: first.id }).data?.task;
  return task && task.holds.length > 0 && <p className="muted small">{noteOf(task)}</p>;
}

/** A row for each task that is ready for one base, and a column for each candidate. */
export function LineGrid({ line, now }: { line: DrawnLine; now: number }) {
  const { project, base, tasks, candidates } = line;
  const title = `${project} · ${base}`;
  const failure = failureOf(line);
  const counts = `${plural(tasks.length, "task")} ready, ${plural(candidates.length, "candidate")}`;
  return (
    <Section title={title} action={<span className="muted small nowrap">{counts}</span>}>
      <div className="card train">
        <div className="train-note">
          <p>{explain(line)}</p>
          {candidates.length === 0 && tasks[0] && <WhyIdle first={tasks[0]} />}
          {failure && (
            <p className="muted small">
              <Sentence text={failure} />
            </p>
          )}
        </div>
        <div className="train-grid" role="group" aria-label={title} tabIndex={0}>
          <table aria-label={`Candidates for ${title}`}>
            <thead>
              <tr>
                <th scope="col">Task</th>
                {candidates.map((candidate, index) => (
                  <Heading key={candidate.id} candidate={candidate} number={index + 1} />
                ))}
                <th scope="col" className="lands">
                  Lands
                </th>
              </tr>
            </thead>
            <tbody>
              {tasks.map((task) => (
                <Row key={task.id} line={line} task={task} now={now} />
              ))}
            </tbody>
          </table>
        </div>
      </div>
    </Section>
  );
}
