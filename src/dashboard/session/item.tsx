import { Bookmark, BookmarkCheck, ChevronRight, MessagesSquare } from "lucide-react";
import { gistOfCall, words } from "../../client/format.ts";
import type { Output, TranscriptItem } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { Badge } from "../components/inline.tsx";
import { Markdown } from "../components/markdown.tsx";
import { call } from "../data/signed-in.ts";
import { Message } from "./message.tsx";

type Saved = Output<"create_bookmark">["bookmark"];

// oxlint-disable-next-line no-control-regex -- a terminal's colour codes begin with ESC
const COLOUR_CODES = /\u001b\[[\d;?]*[A-Za-z]/g;

export function withoutColours(text: string): string {
  return text.replace(COLOUR_CODES, "").trimEnd();
}

function BookmarkButton({
  session,
  item,
  scope,
  saved,
}: {
  session: string;
  item: number;
  scope: Saved["scope"];
  saved: readonly Saved[];
}) {
  const existing = saved.find((each) => each.item_id === item && each.scope === scope);
  const given = { session, item_id: item, scope };
  const subject = scope === "turn" ? "turn" : "message";
  if (existing) {
    return (
      <span className="is-saved">
        <Action
          label={`Remove the bookmark of this ${subject}`}
          icon={BookmarkCheck}
          look="icon"
          operation="remove_bookmark"
          given={{ id: existing.id }}
          done="The bookmark is removed."
          undo={() => call("create_bookmark", { ...given, note: existing.note })}
        />
      </span>
    );
  }

  return (
    <Action
      label={`Bookmark this ${subject}`}
      icon={scope === "turn" ? MessagesSquare : Bookmark}
      look="icon"
      operation="create_bookmark"
      given={given}
      done={`The ${subject} is bookmarked.`}
      link={() => "/bookmarks"}
    />
  );
}

function toolName(tool: string): string {
  const own = /^mcp__sluice__(.*)/.exec(tool)?.[1];
  return own === undefined ? tool : `Sluice: ${words(own)}`;
}

function ToolCall({ item, result }: { item: TranscriptItem; result: TranscriptItem | undefined }) {
  return (
    <details className="tool">
      <summary className="row">
        <ChevronRight />
        <strong className="nowrap">{toolName(item.tool ?? "Result")}</strong>
        <code className="clip">{gistOfCall(withoutColours(item.text))}</code>
        {(result ?? item).is_error && <Badge tone="bad">error</Badge>}
      </summary>
      <pre className="code-block">{withoutColours(item.text)}</pre>
      {result && <pre className="code-block">{withoutColours(result.text) || "(no output)"}</pre>}
    </details>
  );
}

interface ItemProps {
  readonly session: string;
  readonly item: TranscriptItem;
  readonly result: TranscriptItem | undefined;
  readonly saved: readonly Saved[];
  readonly isTarget: boolean;
}

export function Item({ session, item, result, saved, isTarget }: ItemProps) {
  const { kind, text, id } = item;
  return (
    <div className="item" data-kind={kind} data-target={isTarget || undefined}>
      <div className="grow">
        {kind === "user" && <Message item={item} />}
        {kind === "assistant" && <Markdown text={text} />}
        {(kind === "tool" || kind === "tool_result") && <ToolCall item={item} result={result} />}
        {kind === "output" && <pre>{withoutColours(text)}</pre>}
        {kind === "notice" && <p className="muted small plain-text">{text}</p>}
      </div>
      <div className="item-actions">
        {kind !== "notice" && kind !== "tool_result" && (
          <BookmarkButton session={session} item={id} scope="item" saved={saved} />
        )}
        {kind === "user" && (
          <BookmarkButton session={session} item={id} scope="turn" saved={saved} />
        )}
      </div>
    </div>
  );
}
