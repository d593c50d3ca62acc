import { FileDiff, Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import type { Task, TaskDetails } from "../../client/index.ts";
import { Empty, Loaded, Notice } from "../components/feedback.tsx";
import { Form } from "../components/form.tsx";
import { Badge, Sha, Size } from "../components/inline.tsx";
import { useVirtualRows, VirtualList } from "../components/virtual-list.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { commentMessage, diffRows, type LineRow } from "./diff-rows.ts";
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
  const [openKey, setOpenKey] = useState<string>();
  const [sent, setSent] = useState<readonly { key: string; text: string }[]>([]);
  const rows = useVirtualRows({
    count: all.length,
    rowHeight: 21,
    paddingEnd: 24,
    getItemKey: (index) => all[index]?.key ?? index,
    pinned: all.findIndex(({ key }) => key === openKey),
  });

  async function comment(row: LineRow, text: string): Promise<void> {
    await call("send", { session: task.id, message: commentMessage(row, sha, text) });
    setSent((earlier) => [...earlier, { key: row.key, text }]);
    onCommented();
    setOpenKey(undefined);
  }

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
            <Line
              row={row}
              onComment={task.ended_at === null ? () => setOpenKey(row.key) : undefined}
            />
            {sent
              .filter((each) => each.key === row.key)
              .map(({ text }) => (
                <div key={text} className="diff-comment">
                  <Notice tone="accent">Sent to the agent: {text}</Notice>
                </div>
              ))}
            {row.key === openKey && (
              <div className="diff-comment">
                <Form
                  submit="Send to the agent"
                  onSubmit={(values) => comment(row, values.text("comment"))}
                  onCancel={() => setOpenKey(undefined)}
                >
                  <textarea
                    className="field"
                    name="comment"
                    aria-label="Comment"
                    rows={3}
                    required
                    autoFocus
                  />
                </Form>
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

export function Diff({ details }: { details: TaskDetails }) {
  const { task, revisions } = details;
  const sha = useShownCommit(details);
  const awaitNext = usePinnedCommit(details);
  const newest = revisions[0]?.sha;
  if (sha !== undefined) {
    return (
      <>
        {newest && newest !== sha && <Outdated task={task.id} sha={sha} newest={newest} />}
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
