import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { addCost, describeCost, NO_USAGE } from "../../contract/cost.ts";
import type { Cost } from "../../contract/usage.ts";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { Loaded } from "../components/feedback.tsx";
import { Filter } from "../components/filter.tsx";
import { Time, type Tone } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";

type Day = Output<"get_statistics">["days"][number];

interface Measure {
  readonly title: string;
  readonly field: "merges" | "cost_usd" | "gate_failures";
  readonly tone: Tone;
  /** The sum of some days, in words. */
  readonly format: (days: readonly Day[]) => string;
}

const totalOf = (field: Measure["field"]) => (days: readonly Day[]) =>
  String(days.reduce((sum, day) => sum + day[field], 0));
const costOf = (days: readonly Day[]) =>
  describeCost(days.reduce<Cost>((sum, day) => addCost(sum, day), NO_USAGE)) ?? "none reported";

const MEASURES: readonly Measure[] = [
  { title: "Merges", field: "merges", tone: "merged", format: totalOf("merges") },
  { title: "Cost", field: "cost_usd", tone: "accent", format: costOf },
  { title: "Gate failures", field: "gate_failures", tone: "bad", format: totalOf("gate_failures") },
];

const USUAL_DAYS = 14;
const MOST_DAYS = 90;

function dayText(day: Day | undefined): string {
  return day
    ? new Date(`${day.day}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" })
    : "";
}

function Chart({
  days,
  measure: { title, field, tone, format },
}: {
  days: readonly Day[];
  measure: Measure;
}) {
  const most = Math.max(...days.map((day) => day[field]));
  return (
    <section className="card padded stack snug" data-tone={tone}>
      <div className="section-title row">
        <h2 className="grow">{title}</h2>
        {days.some((day) => day[field] > 0) && (
          <span className="muted small">
            at most {format(days.filter((day) => day[field] === most).slice(-1))} a day
          </span>
        )}
      </div>
      <p className="total">{format(days)}</p>
      <ol className="chart">
        {days.map((day) => {
          const label = `${dayText(day)}: ${format([day])}`;
          return (
            <li key={day.day} title={label}>
              <span className="visually-hidden">{label}</span>
              <i style={{ height: `${(100 * day[field]) / (most || 1)}%` }} />
            </li>
          );
        })}
      </ol>
      <div className="row muted small">
        <span className="grow">{dayText(days[0])}</span>
        {dayText(days.at(-1))}
      </div>
    </section>
  );
}

function FlakyTests() {
  const tests = useRead("list_flaky_tests", {}).data?.tests ?? [];
  if (tests.length === 0) return null;
  return (
    <Section title="Flaky tests">
      <ul className="card rows compact">
        {tests.map(({ project, name, flakes, checks, rate, last_at, repair }) => (
          <li key={`${project} ${name}`} className="row">
            <span className="grow">
              <span className="clamp">{name}</span>
              <span className="muted small">
                {project}: flaky in {flakes} of {plural(checks, "check")} ({Math.round(100 * rate)}
                %), most recently <Time at={last_at} />
              </span>
            </span>
            {repair ? (
              <Link className="nowrap" href={`/tasks/${repair.id}`}>
                Being repaired
              </Link>
            ) : (
              <Action
                label="Repair"
                operation="repair_flaky_test"
                given={{ project, test: name }}
                done={({ task }) => `${task.name} is queued.`}
              />
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

function History() {
  const events = useRead("list_events", { limit: 40 }).data?.events.toReversed() ?? [];
  if (events.length === 0) return null;
  return (
    <Section title="Latest events">
      <ol className="card rows compact">
        {events.map(({ id, at, actor, task, text }) => (
          <li key={id} className="row">
            <span className="grow clamp">
              {task ? <Link href={`/tasks/${task}`}>{text}</Link> : text}
            </span>
            <span className="muted small nowrap only-wide">{actor}</span>
            <Time at={at} />
          </li>
        ))}
      </ol>
    </Section>
  );
}

export function InsightsPage() {
  const [asked, setPeriod] = useParameter("days");
  const period = Math.min(Math.max(Math.round(Number(asked)) || USUAL_DAYS, 1), MOST_DAYS);
  const periods = [7, USUAL_DAYS, 30, MOST_DAYS, period].map((days) => [days, plural(days, "day")]);
  return (
    <Page
      title="Insights"
      actions={
        <Filter
          label="Period"
          choices={Object.fromEntries(periods)}
          value={String(period)}
          onChange={setPeriod}
        />
      }
    >
      <Loaded query={useRead("get_statistics", { days: period }, { keepsPrevious: true })}>
        {({ days }) => (
          <div className="tiles">
            {MEASURES.map((measure) => (
              <Chart key={measure.field} days={days} measure={measure} />
            ))}
          </div>
        )}
      </Loaded>
      <FlakyTests />
      <History />
    </Page>
  );
}
