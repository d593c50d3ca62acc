import { Fragment, type ReactNode, useCallback, useMemo, useState } from "react";
import {
  type ChangeData,
  computeNewLineNumber,
  Decoration,
  Diff,
  type GutterOptions,
  getChangeKey,
  Hunk,
  type RenderToken,
  type ViewType,
} from "react-diff-view";
import { spellHidden } from "../../client/diff-files.ts";
import type { Finding } from "../../client/index.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { Findings } from "../task/commits.tsx";
import { drawToken, useTokens } from "./colours.tsx";
import { CommentBox } from "./comment-box.tsx";
import { describeLine, type Place, placeAt } from "./comments.ts";
import type { Comparison } from "./comparison.ts";
import { Gap } from "./gap.tsx";
import { hunkOf, paired, readRows, type Span, shownRows, stretchesOf } from "./rows.ts";

export interface FileProps {
  readonly comparison: Comparison;
  readonly file: DiffFile;
  readonly view: ViewType;
  readonly findings: readonly Finding[];
  readonly comments: readonly Place[];
  readonly mayComment: boolean;
}

type Position = Pick<Place, "side" | "line">;

const renderToken: RenderToken = (token, _, index) => drawToken(token, index);

function positionOf(row: ChangeData): Position {
  return row.type === "delete"
    ? { side: "old", line: row.lineNumber }
    : { side: "new", line: computeNewLineNumber(row) };
}

const keyOf = ({ side, line }: Position) => `${side} ${line}`;
const keyOfFinding = ({ line = 0 }: Finding) => keyOf({ side: "new", line });

/** A line has one button, which in the unified view is always in the second column. */
function useGutter({ file, view, mayComment }: FileProps, onComment: (row: ChangeData) => void) {
  return useCallback(
    ({ change, side, renderDefault }: GutterOptions): ReactNode => {
      const position = positionOf(change);
      const isOwn = side === (view === "unified" ? "new" : position.side);
      if (!isOwn) return <span className="beside">{renderDefault()}</span>;
      const number = <span data-side={position.side}>{position.line}</span>;
      if (!mayComment) return number;
      const label = `Comment on ${describeLine(position)} of ${spellHidden(file.path)}`;
      return (
        <button type="button" aria-label={label} onClick={() => onComment(change)}>
          {number}
        </button>
      );
    },
    [file.path, view, mayComment, onComment],
  );
}

interface Commenting {
  readonly places: ReadonlyMap<string, Place>;
  readonly opened: Place | undefined;
  readonly open: (place: Place | undefined) => void;
}

/** The findings and the comment under each line, and those whose line is not at hand. */
function drawRemarks(
  rowAt: ReadonlyMap<string, ChangeData>,
  findings: readonly Finding[],
  { places, opened, open }: Commenting,
) {
  const found = Map.groupBy(findings, keyOfFinding);
  const widgets: Record<string, ReactNode> = {};
  const unplaced: ReactNode[] = [];
  for (const key of new Set([...found.keys(), ...places.keys()])) {
    const [row, place, here] = [rowAt.get(key), places.get(key), found.get(key)];
    const remarks = (
      <div key={key} className="diff-remarks stack snug">
        {here && (
          <div className="diff-remark">
            <Findings findings={here} isOnLine={row !== undefined} />
          </div>
        )}
        {place && (
          <CommentBox
            place={place}
            isOpen={opened !== undefined && keyOf(opened) === key}
            open={open}
          />
        )}
      </div>
    );
    if (row) widgets[getChangeKey(row)] = remarks;
    else unplaced.push(remarks);
  }
  return { widgets, unplaced };
}

export function Lines(props: FileProps & { patch: string; oldText: string | null }) {
  const { comparison, file, view, findings, comments, patch, oldText } = props;
  const [revealed, setRevealed] = useState<readonly Span[]>([]);
  const [opened, open] = useState<Place>();
  const rows = useMemo(() => readRows(patch, oldText), [patch, oldText]);
  const rowAt = useMemo(
    () => new Map(rows.all.map((row) => [keyOf(positionOf(row)), row])),
    [rows],
  );
  // A line's stored comment comes last, so that it is the one that is edited.
  const places = useMemo(
    () => new Map([opened ?? [], comments].flat().map((each) => [keyOf(each), each])),
    [opened, comments],
  );
  const shown = useMemo(() => {
    const keys = [...findings.map(keyOfFinding), ...places.keys()];
    return shownRows(
      rows,
      revealed,
      keys.map((key) => rowAt.get(key)),
    );
  }, [rows, rowAt, revealed, findings, places]);
  const tokens = useTokens(file.path, rows.all, shown);

  const onComment = useCallback(
    (row: ChangeData) =>
      open(placeAt({ ...comparison, path: file.path, ...positionOf(row) }, row.content)),
    [comparison, file.path],
  );
  const renderGutter = useGutter(props, onComment);

  const { widgets, unplaced } = drawRemarks(rowAt, findings, { places, opened, open });

  const reveal = oldText === null ? undefined : (span: Span) => setRevealed([...revealed, span]);
  return (
    <>
      {unplaced}
      <Diff
        diffType="modify"
        viewType={view}
        hunks={[]}
        optimizeSelection
        {...{ tokens, widgets, renderToken, renderGutter }}
      >
        {() =>
          stretchesOf(shown, rows.oldLines).map(({ hidden, rows: lines }) => (
            <Fragment key={hidden?.to ?? 0}>
              {hidden && (
                <Decoration>
                  <Gap hidden={hidden} isLast={lines.length === 0} reveal={reveal} />
                </Decoration>
              )}
              <Hunk hunk={hunkOf(view === "split" ? paired(lines) : lines)} />
            </Fragment>
          ))
        }
      </Diff>
    </>
  );
}
