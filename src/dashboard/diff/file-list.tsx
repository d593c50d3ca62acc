import { Check, FileDiff, FileMinus, FilePlus, FileSymlink, MessageSquare } from "lucide-react";
import { Fragment, useEffect, useRef } from "react";
import { spellHidden } from "../../client/diff-files.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { Path } from "./file.tsx";

const LOOKS = {
  added: { Icon: FilePlus, tone: "good" },
  deleted: { Icon: FileMinus, tone: "bad" },
  modified: { Icon: FileDiff, tone: "plain" },
  renamed: { Icon: FileSymlink, tone: "plain" },
} as const;

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}

interface FileListProps {
  readonly files: readonly DiffFile[];
  readonly current: number;
  readonly isViewed: (file: DiffFile) => boolean;
  readonly hasRemarks: (file: DiffFile) => boolean;
  readonly onChoose: (index: number) => void;
}

export function FileList({ files, current, isViewed, hasRemarks, onChoose }: FileListProps) {
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    list.current?.querySelectorAll("button")[current]?.scrollIntoView({ block: "nearest" });
  }, [current]);
  return (
    <nav ref={list} className="diff-list" aria-label="Changed files">
      {files.map((file, index) => {
        const { path, status } = file;
        const folder = folderOf(path);
        const { Icon, tone } = LOOKS[status];
        return (
          <Fragment key={path}>
            {folder !== folderOf(files[index - 1]?.path ?? "") && (
              <p className="muted small">
                <Path path={folder} />
              </p>
            )}
            <button
              type="button"
              className="row"
              title={spellHidden(path)}
              aria-label={`${spellHidden(path)}, ${status}${isViewed(file) ? ", viewed" : ""}`}
              aria-current={index === current || undefined}
              onClick={() => onChoose(index)}
            >
              <Icon className="toned" data-tone={tone} />
              <span className={isViewed(file) ? "grow clip muted" : "grow clip"}>
                <Path path={path.slice(folder.length)} />
              </span>
              {hasRemarks(file) && <MessageSquare className="toned" data-tone="accent" />}
              {isViewed(file) && <Check className="toned" data-tone="good" />}
            </button>
          </Fragment>
        );
      })}
    </nav>
  );
}
