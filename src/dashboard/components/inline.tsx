import { Check, Copy } from "lucide-react";
import { type ReactNode, useState, useSyncExternalStore } from "react";
import { relativeTime } from "../../client/format.ts";
import { short } from "../../contract/words.ts";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad" | "merged";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** One of Sluice's sentences, in which backticks mark a command or a name. */
export function Sentence({ text }: { text: string }) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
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
      {short(sha)}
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
