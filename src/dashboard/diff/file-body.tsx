import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { isPlainFile } from "../../client/diff-files.ts";
import { fileSize } from "../../client/format.ts";
import type { DiffFile, FilePatch } from "../../contract/jobs/index.ts";
import { plural, short } from "../../contract/words.ts";
import { Button } from "../components/button.tsx";
import { Problem } from "../components/feedback.tsx";
import { signedIn } from "../data/signed-in.ts";
import { Findings } from "../task/commits.tsx";
import { UNCHANGING } from "./comparison.ts";
import { Images } from "./images.tsx";
import { type FileProps, Lines } from "./lines.tsx";
import { endingNote } from "./rows.ts";

const LINE_PX = 20;
const CONTEXT_LINES = 8;

export function Note({ children }: { children: ReactNode }) {
  return <div className="diff-note row wrap muted">{children}</div>;
}

function sizesOf({ status }: DiffFile, { old_bytes, bytes }: FilePatch): string {
  if (status === "added" || status === "deleted") return fileSize(old_bytes + bytes);
  return `${fileSize(old_bytes)} before, ${fileSize(bytes)} now`;
}

function whyNoLines({ file, comparison }: FileProps, loaded: FilePatch): string {
  if (file.is_binary) return `A binary file: ${sizesOf(file, loaded)}.`;
  if (loaded.patch === null) {
    const size = `${plural(file.lines_added + file.lines_removed, "changed line")}, ${sizesOf(file, loaded)}`;
    return `This diff is too large to show: ${size}. To read it, fetch commit ${short(comparison.sha)} with git.`;
  }
  return file.old_blob === file.blob ? "Its content is unchanged." : "It has no lines to show.";
}

function Content({ loaded, ...props }: FileProps & { loaded: FilePatch }) {
  const { file, findings, comparison } = props;
  const ending = loaded.patch && isPlainFile(file) && endingNote(loaded.patch);
  return (
    <>
      {file.had_conflict && (
        <Note>
          The earlier commit conflicted with the newer base here. The old side shows both versions
          between conflict markers, and the new side shows how the task settled it.
        </Note>
      )}
      <Images comparison={comparison} file={file} />
      {loaded.patch ? (
        <Lines {...props} patch={loaded.patch} oldText={loaded.old_text} />
      ) : (
        <>
          <Note>{whyNoLines(props, loaded)}</Note>
          <LooseFindings findings={findings} />
        </>
      )}
      {ending && <Note>{ending}</Note>}
    </>
  );
}

/** Findings that have no line to stand under. */
export function LooseFindings({ findings }: Pick<FileProps, "findings">) {
  if (findings.length === 0) return null;
  return (
    <div className="diff-remarks">
      <div className="diff-remark">
        <Findings findings={findings} />
      </div>
    </div>
  );
}

/** A file is fetched once it is within a screen of being seen. Until then it keeps its room. */
export function FileBody(props: FileProps) {
  const { comparison, file } = props;
  const placeholder = useRef<HTMLDivElement>(null);
  const [isNear, setIsNear] = useState(false);
  const input = { ...comparison, path: file.path };
  const query = useQuery({
    // By content, so that a file which a new commit left alone is not fetched again.
    queryKey: ["get_file_diff", file.path, file.old_blob, file.blob],
    queryFn: () => signedIn().client.settle("get_file_diff", input, { timeoutMs: 30_000 }),
    enabled: isNear,
    meta: UNCHANGING,
  });
  useEffect(() => {
    const element = placeholder.current;
    if (!element) return undefined;
    const observer = new IntersectionObserver(
      (entries) => setIsNear((was) => was || entries.some((each) => each.isIntersecting)),
      { root: element.closest(".page-body"), rootMargin: "100% 0px" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  if (isNear && query.data) return <Content {...props} loaded={query.data} />;
  if (isNear && query.error && !query.isFetching) {
    return (
      <Note>
        <Problem error={query.error} />
        <Button label="Try again" onClick={() => void query.refetch()} />
      </Note>
    );
  }
  const lines = Math.min(file.lines_added + file.lines_removed, 1_000) + CONTEXT_LINES;
  return (
    <div ref={placeholder} style={{ height: lines * LINE_PX }} aria-busy={isNear || undefined}>
      <Note>Loading…</Note>
    </div>
  );
}
