import type { UseQueryResult } from "@tanstack/react-query";
import { Check, CircleAlert, Copy, Info, type LucideIcon } from "lucide-react";
import { Fragment, type ReactNode, useState, useSyncExternalStore } from "react";
import { relativeTime, shortSha } from "../../client/format.ts";
import { type Hold, Refusal } from "../../client/index.ts";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad" | "merged";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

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
  return (
    <Notice tone="bad" role="alert">
      {[
        error.message,
        ...unsaid.map(({ file, line, message }) => `${file}:${line}: ${message}`),
      ].join("\n")}
    </Notice>
  );
}

export function Holds({ holds }: { holds: readonly Hold[] }) {
  return holds.map(({ kind, reason }) => (
    <Notice key={kind + reason} tone="warn">
      {reason}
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

export function Section({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="stack snug">
      <div className="section-title row">
        <h2 className="grow">{title}</h2>
        {action}
      </div>
      {children}
    </section>
  );
}

/** Labelled values. Those with none are left out. */
export function Facts({ entries }: { entries: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(entries).map(([label, value]) =>
        value ? (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ) : null,
      )}
    </dl>
  );
}

export function Figures({ entries }: { entries: Record<string, string | number> }) {
  return (
    <dl className="figures card">
      {Object.entries(entries).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function everyHalfMinute(tick: () => void): () => void {
  const timer = setInterval(tick, 30_000);
  return () => clearInterval(timer);
}

export function Time({ at }: { at: number }) {
  const text = useSyncExternalStore(everyHalfMinute, () => relativeTime(at));
  return (
    <time className="muted small nowrap" title={new Date(at).toString()}>
      {text}
    </time>
  );
}

export function Sha({ sha }: { sha: string }) {
  return (
    <code className="nowrap" title={sha}>
      {shortSha(sha)}
    </code>
  );
}

export function Meter({
  label,
  value,
  max,
  tone = "accent",
}: {
  label: string;
  value?: number;
  max?: number;
  tone?: Tone;
}) {
  return <progress aria-label={label} data-tone={tone} value={value} max={max || 1} />;
}

/** A link that an agent or a forge gave. Anything but a web address stays text. */
export function OutsideLink({ href, children }: { href: string | undefined; children: ReactNode }) {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a className="link" href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

export function CopyLine({ text }: { text: string }) {
  const [copied, setCopied] = useState<string>();
  return (
    <div className="code-block row">
      <code className="grow">{text}</code>
      {window.isSecureContext && (
        <button
          type="button"
          className="button icon"
          aria-label={copied === text ? "Copied" : "Copy"}
          onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
        >
          {copied === text ? <Check /> : <Copy />}
        </button>
      )}
    </div>
  );
}

export function Size({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="nowrap small">
      <span className="toned" data-tone="good">
        +{added}
      </span>{" "}
      <span className="toned" data-tone="bad">
        −{removed}
      </span>
    </span>
  );
}
