import { Fragment, type ReactNode } from "react";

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
