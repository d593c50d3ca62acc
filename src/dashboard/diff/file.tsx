import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, useRef, useState } from "react";
import { fileNotes, spellHidden } from "../../client/diff-files.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { plural } from "../../contract/words.ts";
import { Button } from "../components/button.tsx";
import { Badge, Size } from "../components/inline.tsx";
import { FileBody, Note } from "./file-body.tsx";
import type { FileProps } from "./lines.tsx";
import { markViewed } from "./marks.ts";

const LONG_LINES = 1_000;
const GENERATED =
  /(\.lock|\.lockfile|[-.]lock\.(json|yaml)|npm-shrinkwrap\.json|go\.sum|\.min\.(js|css)|\.(js|css)\.map)$/;

function whyFolded({ path, lines_added, lines_removed }: DiffFile): string | undefined {
  if (GENERATED.test(path)) return "Lockfiles and minified files start folded.";
  return lines_added + lines_removed > LONG_LINES ? "A diff this long starts folded." : undefined;
}

/** Each part is set apart, so that a name in a right-to-left script keeps its place in the path. */
export function Path({ path }: { path: string }) {
  return spellHidden(path)
    .split(/(\/)/)
    .map((part, index) => (part === "/" ? part : <bdi key={index}>{part}</bdi>));
}

export const FileSection = memo(function FileSection({
  isViewed,
  ...props
}: FileProps & { isViewed: boolean }) {
  const { comparison, file, findings, comments } = props;
  const section = useRef<HTMLElement>(null);
  // The reader's choice lasts until the mark changes, which folds or unfolds the file again.
  const [choice, setChoice] = useState<{ isFolded: boolean; isViewed: boolean }>();
  if (choice && choice.isViewed !== isViewed) setChoice(undefined);
  const reason = findings.length === 0 ? whyFolded(file) : undefined;
  const isFolded = choice?.isFolded ?? (isViewed || reason !== undefined);
  const name = spellHidden(file.path);

  /** Folding a file from its middle must not throw the reader far into the next ones. */
  function keepHeaderInPlace(): void {
    const scroller = section.current?.closest(".page-body");
    if (scroller && (section.current?.offsetTop ?? 0) < scroller.scrollTop)
      section.current?.scrollIntoView();
  }
  function toggleFold(): void {
    keepHeaderInPlace();
    setChoice({ isFolded: !isFolded, isViewed });
  }
  return (
    <section ref={section} className="diff-file" aria-label={name}>
      <header className="row top">
        <button
          type="button"
          className="button icon"
          aria-label={`Lines of ${name}`}
          aria-expanded={!isFolded}
          onClick={toggleFold}
        >
          {isFolded ? <ChevronRight /> : <ChevronDown />}
        </button>
        <div className="row wrap grow">
          <h2>
            <Path path={file.path} />
          </h2>
          {file.lines_added + file.lines_removed > 0 && (
            <Size added={file.lines_added} removed={file.lines_removed} />
          )}
          {fileNotes(file).map((note) => (
            <Badge key={note}>{note}</Badge>
          ))}
          {findings.length > 0 && <Badge tone="warn">{plural(findings.length, "finding")}</Badge>}
          {comments.length > 0 && <Badge tone="accent">{plural(comments.length, "comment")}</Badge>}
        </div>
        <label className="row nowrap small">
          <input
            type="checkbox"
            checked={isViewed}
            onChange={() => {
              keepHeaderInPlace();
              markViewed(comparison.task, file, !isViewed);
            }}
          />
          Viewed
        </label>
      </header>
      {!isFolded && <FileBody {...props} />}
      {isFolded && !isViewed && !choice && (
        <Note>
          {reason} <Button label="Show the diff" onClick={toggleFold} />
        </Note>
      )}
    </section>
  );
});
