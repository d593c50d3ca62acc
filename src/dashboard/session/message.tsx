import { ChevronRight } from "lucide-react";
import type { TranscriptItem } from "../../client/index.ts";
import { Attachments } from "../components/attachments.tsx";
import { Time } from "../components/inline.tsx";

const LONG_CHARS = 700;

/** How Sluice marks a log or a finding for a model. Splitting on it gives prose and quotes in turn. */
const UNTRUSTED = /<untrusted source="[^"]*">\n([^]*?)(?:\n<\/untrusted>|$)/;

function Prose({ text }: { text: string }) {
  if (text.length <= LONG_CHARS) return text && <p className="plain-text">{text}</p>;
  return (
    <details className="long-text">
      <summary>
        <span className="plain-text">{text.slice(0, LONG_CHARS / 2)}… </span>
        <span className="link nowrap" />
      </summary>
      <p className="plain-text">{text}</p>
    </details>
  );
}

function Quote({ text }: { text: string }) {
  return (
    <details className="tool">
      <summary className="row">
        <ChevronRight />
        <code className="clip">{text.split("\n", 1)}</code>
      </summary>
      <pre className="code-block">{text}</pre>
    </details>
  );
}

export function Message({ item: { author, at, text, attachments } }: { item: TranscriptItem }) {
  const parts = author === "sluice" ? text.split(UNTRUSTED) : [text];
  return (
    <div className="message stack tight">
      <div className="row">
        <strong className="clip">{author}</strong>
        <Time at={at} />
      </div>
      {parts.map((part, index) =>
        index % 2 === 0 ? (
          <Prose key={index} text={part.trim()} />
        ) : (
          <Quote key={index} text={part} />
        ),
      )}
      <Attachments label="Attachments" files={attachments} />
    </div>
  );
}
