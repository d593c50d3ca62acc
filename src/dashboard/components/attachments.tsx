import { File } from "lucide-react";
import type { ReactNode } from "react";
import { fileSize } from "../../client/format.ts";
import type { Attachment } from "../../client/index.ts";
import { signedIn, withPageKey } from "../data/signed-in.ts";

interface Props {
  readonly label: string;
  readonly files: readonly Attachment[] | undefined;
  /** Images are large enough to judge, and not only to recognise. */
  readonly isLarge?: boolean;
  readonly beside?: (file: Attachment) => ReactNode;
}

function addressOf({ id }: Attachment): string {
  return withPageKey(`/v1/workspaces/${signedIn().me.workspace}/attachments/${id}`);
}

export function Attachments({ label, files, isLarge, beside }: Props) {
  if (!files?.length) return null;
  return (
    <ul className="attachments" aria-label={label}>
      {files.map((file) => (
        <li key={file.id} data-large={(isLarge && file.image_type !== null) || undefined}>
          <a href={addressOf(file)} target="_blank" rel="noreferrer" title={file.name}>
            {file.image_type ? <img src={addressOf(file)} alt="" loading="lazy" /> : <File />}
            <bdi className="clip">{file.name}</bdi>
            <span className="muted nowrap">{fileSize(file.bytes)}</span>
          </a>
          {beside?.(file)}
        </li>
      ))}
    </ul>
  );
}
