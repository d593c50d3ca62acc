import { Button } from "./button.tsx";

interface Props {
  /** The cursor of this page, and of the one after it. */
  readonly at: string | undefined;
  readonly next: string | null | undefined;
  readonly go: (cursor: string) => void;
}

export function Pager({ at, next, go }: Props) {
  if (!at && !next) return null;
  return (
    <nav className="form-actions" aria-label="Pages of this list">
      {next && <span className="grow muted">There are more.</span>}
      {at && <Button label="First page" onClick={() => go("")} />}
      {next && <Button label="Next page" onClick={() => go(next)} />}
    </nav>
  );
}
