import { ListTree } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { flushSync } from "react-dom";
import { countLines } from "../../client/diff-files.ts";
import type { Finding } from "../../client/index.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { plural } from "../../contract/words.ts";
import { Button } from "../components/button.tsx";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Size } from "../components/inline.tsx";
import { isShownIn, type Place } from "./comments.ts";
import type { Comparison } from "./comparison.ts";
import { FileSection } from "./file.tsx";
import { LooseFindings, Note } from "./file-body.tsx";
import { FileList, folderOf } from "./file-list.tsx";
import { markViewed, useViewed } from "./marks.ts";
import { Switch } from "./switch.tsx";
import { useCurrentFile } from "./use-current-file.ts";
import { useKeys } from "./use-keys.ts";
import { useView } from "./use-view.ts";

/** A page with thousands of files would crawl. */
const DRAWN_AT_ONCE = 300;
const NONE: readonly never[] = [];

interface FilesProps {
  readonly comparison: Comparison;
  readonly files: readonly DiffFile[];
  readonly findings: readonly Finding[];
  readonly places: readonly Place[];
  readonly mayComment: boolean;
  /** More for the toolbar. */
  readonly children: ReactNode;
}

/** Git's order puts subfolders among a folder's own files. */
function byFolder(a: DiffFile, b: DiffFile): number {
  const [one, other] = [folderOf(a.path), folderOf(b.path)];
  return Number(one > other) - Number(one < other);
}

function useRemarks({ comparison, files, findings, places }: FilesProps) {
  const found = useMemo(() => {
    const paths = new Set(files.map(({ path }) => path));
    // Several reviewers may find the same thing.
    const distinct = new Map(findings.map((each) => [JSON.stringify(each), each]));
    // A reviewer may write a path from the current folder, or as the diff's header does.
    return Map.groupBy(distinct.values(), ({ file = "" }) =>
      [file, file.replace(/^[.ab]\//, "")].find((path) => paths.has(path)),
    );
  }, [files, findings]);
  const commented = useMemo(() => {
    const shown = places.filter((place) => isShownIn(place, comparison));
    return Map.groupBy(shown, ({ path }) => path);
  }, [places, comparison]);
  return { found, commented };
}

function Totals({ files, viewed }: { files: readonly DiffFile[]; viewed: number }) {
  return (
    <span className="row only-wide">
      <span className="muted small nowrap">
        {viewed} of {plural(files.length, "file")} viewed
      </span>
      <Size {...countLines(files)} />
    </span>
  );
}

export function Files(props: FilesProps) {
  const { comparison, files, mayComment, children } = props;
  const [view, setView] = useView();
  const [filter, setFilter] = useState("");
  const [drawn, setDrawn] = useState(DRAWN_AT_ONCE);
  const { scroller, current, locate, onScroll, goTo } = useCurrentFile();
  const isViewed = useViewed(comparison.task);
  const { found, commented } = useRemarks(props);
  const matching = useMemo(() => {
    const fold = (text: string) => text.normalize().toLowerCase();
    return files.filter(({ path }) => fold(path).includes(fold(filter.trim()))).sort(byFolder);
  }, [files, filter]);
  const shown = matching.slice(0, drawn);
  const viewed = files.filter(isViewed).length;

  useKeys({
    j: () => goTo(locate() + 1),
    k: () => goTo(Math.max(0, locate() - 1)),
    v() {
      const [index, file] = [locate(), shown[locate()]];
      if (!file) return;
      flushSync(() => markViewed(comparison.task, file, !isViewed(file)));
      goTo(isViewed(file) ? index : index + 1);
    },
  });

  const more = matching.length > drawn && (
    <Button
      label={`Show more files (${matching.length - drawn} left)`}
      onClick={() => setDrawn(drawn + DRAWN_AT_ONCE)}
    />
  );
  const search = (
    <input
      type="search"
      aria-label="Filter files"
      placeholder="Filter files"
      value={filter}
      onChange={(event) => setFilter(event.target.value)}
    />
  );
  const list = (afterChoice?: () => void) => (
    <>
      <FileList
        files={shown}
        current={current}
        isViewed={isViewed}
        hasRemarks={({ path }) => found.has(path) || commented.has(path)}
        onChoose={(index) => {
          goTo(index);
          afterChoice?.();
        }}
      />
      {more}
    </>
  );
  return (
    <>
      <div className="toolbar diff-toolbar">
        <span className="only-narrow">
          <Opens label={`Files ${viewed}/${files.length}`} icon={ListTree}>
            {(close) => (
              <Dialog title="Files" isLight onClose={close}>
                {/* A field here takes the focus, and a phone's keyboard then covers the list. */}
                {files.length > DRAWN_AT_ONCE && search}
                {list(close)}
              </Dialog>
            )}
          </Opens>
        </span>
        <Totals files={files} viewed={viewed} />
        <span className="grow" />
        {children}
        <span className="only-wide">
          <Switch
            label="Layout"
            options={{ unified: "Unified", split: "Split" }}
            chosen={view}
            onChoose={setView}
          />
        </span>
      </div>
      <div className="diff-panes">
        <div className="diff-side stack snug">
          {search}
          {list()}
          <p className="diff-keys muted small">
            <kbd>J</kbd> <kbd>K</kbd> file <kbd>V</kbd> viewed <kbd>N</kbd> task
          </p>
        </div>
        <div
          ref={scroller}
          className="page-body"
          role="group"
          aria-label="Diff"
          tabIndex={0}
          onScroll={onScroll}
        >
          <LooseFindings findings={found.get(undefined) ?? NONE} />
          {files.length === 0 && (
            <Note>The task has changed nothing{comparison.since && " since then"}.</Note>
          )}
          {matching.length < files.length && (
            <Note>
              The filter hides {plural(files.length - matching.length, "file")}.
              <Button label="Show all" onClick={() => setFilter("")} />
            </Note>
          )}
          {shown.map((file) => (
            <FileSection
              key={file.path}
              {...{ comparison, file, mayComment }}
              view={file.status === "added" || file.status === "deleted" ? "unified" : view}
              isViewed={isViewed(file)}
              findings={found.get(file.path) ?? NONE}
              comments={commented.get(file.path) ?? NONE}
            />
          ))}
          {more && <Note>{more}</Note>}
        </div>
      </div>
    </>
  );
}
