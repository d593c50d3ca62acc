import { FileDiff, Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import type { Output, Task, TaskDetails } from "../../client/index.ts";
import { may } from "../acting/deed.ts";
import { Form } from "../acting/form.tsx";
import { Empty, Loaded, Notice } from "../components/feedback.tsx";
import { Badge, Sha, Size } from "../components/inline.tsx";
import { useVirtualRows, VirtualList } from "../components/virtual-list.tsx";
import { useDraftsUnder } from "../data/drafts.ts";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { commentDrafts, commentMessage, diffRows, type LineRow } from "./diff-rows.ts";
import { usePinnedCommit, useShownCommit } from "./shown-commit.ts";

const SIGNS = { add: "+", del: "−", normal: "" };

function Line({ row, onComment }: { row: LineRow; onComment: (() => void) | undefined }) {
  const place = row.after === undefined ? `removed line ${row.before}` : `line ${row.after}`;
  return (
    <div className="diff-line" data-type={row.type}>
      <span className="number only-wide">{row.before}</span>
      <span className="number">{row.after}</span>
      <span className="sign">{SIGNS[row.type]}</span>
      <code>{row.text}</code>
      {onComment && (
        <button type="button" aria-label={`Comment on ${place} of ${row.path}`} onClick={onComment}>
          <Plus />
        </button>
      )}
    </div>
  );
}

interface CommitProps {
  readonly task: Task;
  readonly sha: string;
  readonly onCommented: () => void;
}

function Rows({ task, sha, onCommented, diff }: CommitProps & { diff: string }) {
  const all = useMemo(() => diffRows(diff), [diff]);
  const [opened, setOpened] = useState<string>();
  const drafts = commentDrafts(task.id, sha);
  const openKeys = [...useDraftsUnder(drafts), opened];
  const [sent, setSent] = useState<readonly { key: string; text: string }[]>([]);
  const rows = useVirtualRows({
    count: all.length,
    rowHeight: 21,
    paddingEnd: 24,
    getItemKey: (index) => all[index]?.key ?? index,
    pinned: all.findIndex(({ key }) => key === opened),
  });

  async function comment(row: LineRow, text: string): Promise<Output<"send">> {
    const result = await call("send", {
      session: task.id,
      message: commentMessage(row, sha, text),
    });
    setSent((earlier) => [...earlier, { key: row.key, text }]);
    onCommented();
    return result;
  }
  const isOpen = task.ended_at === null && may("send");

  return (
    <VirtualList rows={rows} label="Diff">
      {(index) => {
        const row = all[index];
        if (row === undefined) return null;
        if (row.type === "hunk") return <code className="diff-hunk clip">{row.text}</code>;
        if (row.type === "file") {
          return (
            <div className="diff-file row wrap">
              <h2>{row.path}</h2>
              {row.note && <Badge>{row.note}</Badge>}
              <span className="grow" />
              <Size added={row.added} removed={row.removed} />
            </div>
          );
        }
        return (
          <>
            <Line row={row} onComment={isOpen ? () => setOpened(row.key) : undefined} />
            {sent
              .filter((each) => each.key === row.key)
              .map(({ text }) => (
                <div key={text} className="diff-comment">
                  <Notice tone="accent">Sent to the agent: {text}</Notice>
                </div>
              ))}
            {openKeys.includes(row.key) && (
              <div className="diff-comment" onFocus={() => setOpened(row.key)}>
                <Form
                  submit="Send to the agent"
                  operation="send"
                  draft={drafts + row.key}
                  fields={[
                    {
                      name: "message",
                      label: "Comment",
                      rows: 3,
                      place: "bare",
                      takesFocus: row.key === opened || undefined,
                    },
                  ]}
                  send={({ message }) => comment(row, message)}
                  done={null}
                  onClose={() => setOpened(undefined)}
                />
              </div>
            )}
          </>
        );
      }}
    </VirtualList>
  );
}

function CommitDiff(commit: CommitProps) {
  const query = useRead("get_diff", { task: commit.task.id, sha: commit.sha }, { topics: [] });
  return (
    <Loaded query={query}>
      {({ truncated, diff }) => (
        <>
          {truncated && <Notice tone="warn">This diff is too large to show whole.</Notice>}
          <Rows {...commit} diff={diff} />
        </>
      )}
    </Loaded>
  );
}

function Outdated({ task, sha, newest }: { task: string; sha: string; newest: string }) {
  return (
    <Notice tone="warn" role="status">
      This diff is outdated. It shows <Sha sha={sha} />, and the newest commit is{" "}
      <Sha sha={newest} />.{" "}
      <Link className="link" href={`/tasks/${task}/changes?sha=${newest}`}>
        Show the newest
      </Link>
    </Notice>
  );
}

/** A comment stays with its commit, since its line may be another in the next. */
function UnsentComments({ task, shas }: { task: string; shas: readonly string[] }) {
  return shas.map((sha) => (
    <Notice key={sha} tone="accent">
      You have a comment on <Sha sha={sha} /> that is not sent.{" "}
      <Link className="link" href={`/tasks/${task}/changes?sha=${sha}`}>
        Go to it
      </Link>
    </Notice>
  ));
}

export function Diff({ details }: { details: TaskDetails }) {
  const { task, revisions } = details;
  const sha = useShownCommit(details);
  const drafts = useDraftsUnder(commentDrafts(task.id));
  const commented = [...new Set(drafts.map((id) => id.slice(0, id.indexOf(" "))))];
  const awaitNext = usePinnedCommit(details, commented.includes(sha ?? ""));
  const newest = revisions[0]?.sha;
  if (sha !== undefined) {
    return (
      <>
        {newest && newest !== sha && <Outdated task={task.id} sha={sha} newest={newest} />}
        <UnsentComments task={task.id} shas={commented.filter((each) => each !== sha)} />
        <CommitDiff key={sha} task={task} sha={sha} onCommented={awaitNext} />
      </>
    );
  }
  return (
    <Empty icon={FileDiff} title="Nothing is submitted yet">
      When the agent ends its turn, its changes appear here. Comment on a line, and the agent gets
      it.
    </Empty>
  );
}
