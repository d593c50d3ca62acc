import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";

interface PageProps {
  readonly title: string;
  readonly parent?: { readonly title: string; readonly href: string };
  readonly badge?: ReactNode;
  readonly actions?: ReactNode;
  /** `fill` leaves scrolling to the content. */
  readonly layout?: "wide" | "narrow" | "fill";
  readonly children: ReactNode;
}

export function Page({ title, parent, badge, actions, layout = "wide", children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Sluice`;
  }, [title]);

  return (
    <>
      <header className="page-header">
        <div className="row">
          {parent && (
            <span className="row muted nowrap only-wide">
              <Link href={parent.href}>{parent.title}</Link>
              <ChevronRight />
            </span>
          )}
          <h1 className="clip">{title}</h1>
          {badge}
        </div>
        {actions && <div className="row page-actions">{actions}</div>}
      </header>
      {layout === "fill" ? (
        children
      ) : (
        <Scroller label={title}>
          <div className={`page-content stack loose ${layout}`}>{children}</div>
        </Scroller>
      )}
    </>
  );
}

/** A region that the keyboard can scroll. */
export function Scroller({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="page-body" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

export interface Tab {
  readonly title: string;
  readonly href: string;
  readonly isCurrent: boolean;
  readonly className?: string;
}

export function Tabs({ label, tabs }: { label: string; tabs: readonly Tab[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(({ title, href, isCurrent, className }) => (
        <Link
          key={href}
          href={href}
          className={className}
          aria-current={isCurrent ? "page" : undefined}
        >
          {title}
        </Link>
      ))}
    </nav>
  );
}
