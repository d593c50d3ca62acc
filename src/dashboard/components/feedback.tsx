import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon, RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import type { Hold } from "../../client/index.ts";
import { Button } from "./button.tsx";
import { Sentence, Time, type Tone } from "./inline.tsx";
import { errorInPageWords, holdInPageWords, type LabelOf } from "./wording.ts";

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

export function Problem({ error, labelOf }: { error: unknown; labelOf?: LabelOf }) {
  if (!error) return null;
  return (
    <Notice tone="bad" role="alert">
      <Sentence text={errorInPageWords(error, labelOf)} />
    </Notice>
  );
}

export function Holds({ holds }: { holds: readonly Hold[] }) {
  return holds.map((hold) => (
    <Notice key={hold.kind + hold.reason} tone="warn">
      <Sentence text={holdInPageWords(hold)} />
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

/** Beside the result of a query that no event keeps up to date. */
export function ReadAt({ query }: { query: UseQueryResult }) {
  const at = Math.max(query.dataUpdatedAt, query.errorUpdatedAt);
  if (at === 0) return null;
  return (
    <div className="row muted small">
      <span>
        Read <Time at={at} />
      </span>
      <Button
        label="Read again"
        icon={RefreshCw}
        look="icon"
        isBusy={query.isFetching}
        onClick={() => void query.refetch()}
      />
    </div>
  );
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
