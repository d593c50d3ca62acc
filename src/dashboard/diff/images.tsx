import { useEffect, useRef, useState } from "react";
import { isPlainFile } from "../../client/diff-files.ts";
import type { DiffFile, DiffSide } from "../../contract/jobs/index.ts";
import { Loaded } from "../components/feedback.tsx";
import { useRead } from "../data/queries.ts";
import { type Comparison, UNCHANGING } from "./comparison.ts";
import { extensionOf } from "./languages.ts";

const LONGEST_SIDE = 1_600;
const TYPES = new Map(
  Object.entries({
    avif: "avif",
    bmp: "bmp",
    gif: "gif",
    ico: "x-icon",
    jpeg: "jpeg",
    jpg: "jpeg",
    png: "png",
    svg: "svg+xml",
    webp: "webp",
  }),
);

/** Only pixels reach the page. An SVG in an `img` could be opened in a tab, and would run there. */
async function paint(canvas: HTMLCanvasElement, address: string): Promise<string> {
  const image = new Image();
  image.src = address;
  await image.decode();
  const { naturalWidth: width, naturalHeight: height } = image;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  canvas.width = Math.ceil(width * scale);
  canvas.height = Math.ceil(height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return `${width} × ${height}`;
}

function Picture({ address, label }: { address: string; label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, setSize] = useState<string | null>();
  useEffect(() => {
    if (canvas.current) paint(canvas.current, address).then(setSize, () => setSize(null));
  }, [address]);
  if (size === null) return <p>The browser cannot read this as an image.</p>;
  return (
    <>
      <canvas ref={canvas} role="img" aria-label={label} aria-busy={!size || undefined} />
      {size}
    </>
  );
}

interface ImagesProps {
  readonly comparison: Comparison;
  readonly file: DiffFile;
}

function Side({
  comparison,
  file: { path },
  side,
  type,
}: ImagesProps & { side: DiffSide; type: string }) {
  const query = useRead("get_diff_image", { ...comparison, path, side }, UNCHANGING);
  const title = side === "old" ? "Before" : "After";
  return (
    <figure className="stack tight muted small">
      <figcaption>{title}</figcaption>
      <Loaded query={query}>
        {({ base64 }) =>
          base64 === null ? (
            <p>This image is too large to show.</p>
          ) : (
            <Picture address={`data:image/${type};base64,${base64}`} label={`${title}: ${path}`} />
          )
        }
      </Loaded>
    </figure>
  );
}

/** Nothing, for a file that is no image. */
export function Images(props: ImagesProps) {
  const { path, status } = props.file;
  const type = TYPES.get(extensionOf(path));
  if (type === undefined || !isPlainFile(props.file)) return null;
  return (
    <div className="diff-images">
      {status !== "added" && <Side {...props} side="old" type={type} />}
      {status !== "deleted" && <Side {...props} side="new" type={type} />}
    </div>
  );
}
