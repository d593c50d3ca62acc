import { type KeyboardEvent, useState } from "react";
import { announce } from "../acting/toasts.tsx";
import { Button } from "../components/button.tsx";
import { Badge } from "../components/inline.tsx";
import { type Place, useCommentText, writeComment } from "./comments.ts";

function focusAtEnd(field: HTMLTextAreaElement | null): void {
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

/** Every key is stored as it is typed, so there is nothing to save and nothing to lose. */
function Editor({ place, onClose }: { place: Place; onClose: () => void }) {
  const stored = useCommentText(place);
  const [blank, setBlank] = useState("");
  function onKeyDown({ key, metaKey, ctrlKey, nativeEvent }: KeyboardEvent): void {
    if (nativeEvent.isComposing) return;
    if (key === "Escape" || (key === "Enter" && (metaKey || ctrlKey))) onClose();
  }
  return (
    <div className="diff-remark stack snug">
      <textarea
        aria-label="Comment"
        rows={3}
        ref={focusAtEnd}
        value={stored || blank}
        onKeyDown={onKeyDown}
        onChange={({ target: { value } }) => {
          setBlank(value.trim() ? "" : value);
          writeComment(place, value);
        }}
      />
      <div className="row">
        <span className="grow muted small">The agent gets it when you send your review.</span>
        <Button label="Done" onClick={onClose} />
      </div>
    </div>
  );
}

interface CommentBoxProps {
  readonly place: Place;
  readonly isOpen: boolean;
  readonly open: (place: Place | undefined) => void;
}

export function CommentBox({ place, isOpen, open }: CommentBoxProps) {
  const text = useCommentText(place);
  if (isOpen) return <Editor place={place} onClose={() => open(undefined)} />;

  function remove(): void {
    writeComment(place, "");
    announce({ text: "The comment is deleted.", undo: async () => writeComment(place, text) });
  }
  return (
    <div className="diff-remark stack tight">
      <div className="row">
        <Badge tone="accent">not sent yet</Badge>
        <span className="grow" />
        <Button label="Edit" look="quiet" onClick={() => open(place)} />
        <Button label="Delete" look="quiet" onClick={remove} />
      </div>
      <p className="plain-text">{text}</p>
    </div>
  );
}
