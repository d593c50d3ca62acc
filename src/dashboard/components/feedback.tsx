import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { type Hold, Refusal } from "../../client/index.ts";
import { Sentence, type Tone } from "./inline.tsx";
import { inPageWords } from "./wording.ts";

export function Notice({
  tone,
  role,
  children,
}: {
  tone: Tone;
  role?: "alert" | "status";
  children: ReactNode;
}) {
  return (
    <div className="notice" data-tone={tone} role={role}>
      {tone === "warn" || tone === "bad" ? <CircleAlert /> : <Info />}
      <div className="grow">{children}</div>
    </div>
  );
}

export function Problem({ error }: { error: Error | null }) {
  if (error === null) return null;
  const problems = error instanceof Refusal ? (error.details.problems ?? []) : [];
  const unsaid = problems.filter(({ message }) => !error.message.includes(message));
  const places = unsaid.map(({ file, line, message }) => `\n${file}:${line}: ${message}`);
  return (
    <Notice tone="bad" role="alert">
      <Sentence text={inPageWords(error.message) + places.join("")} />
    </Notice>
  );
}

export function Holds({ holds }: { holds: readonly Hold[] }) {
  return holds.map(({ kind, reason }) => (
    <Notice key={kind + reason} tone="warn">
      <Sentence text={inPageWords(reason)} />
    </Notice>
  ));
}

/** Draws a query's data. Old data stays up while the server is away. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  if (query.error)
    return (
      <div className="placeholder">
        <Problem error={query.error} />
      </div>
    );
  return <Loading />;
}

export function Loading() {
  return (
    <p className="placeholder loading muted" aria-busy="true">
      Loading…
    </p>
  );
}

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      <p className="muted">{children}</p>
      {action}
    </div>
  );
}
