import { decodeText } from "../../io/decode.ts";
import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { CONFIG_FILE, readConfig } from "../../packets/config.ts";
import { discover, findBacklog, inFolder, PROMPT_FILE } from "../../packets/discovery.ts";
import { resolvePackets } from "../../packets/resolve.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { isCheckout, localPathOf, requireAllowed } from "../git/remote.ts";
import { splitNul, trustedGit } from "../git/run.ts";
import type { JobContext } from "../jobs/context.ts";

const LISTED_CHARS = 256_000_000;
const REPORTED_PROBLEMS = 1_000;
const SHOWN_FILES = 5;

export async function readPackets(
  context: JobContext,
  spec: SpecOf<"read_packets">,
): Promise<ResultOf<"read_packets">> {
  const mirror = await openMirror(context, spec.repository);
  const sha = await mirror.requireTip(spec.base);
  const blobs = new Map<string, string>();
  for (const entry of splitNul(
    await mirror.git(["ls-tree", "-r", "-z", sha], { maxChars: LISTED_CHARS }),
  )) {
    const [, blob, path] = /^\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (blob && path) blobs.set(path, blob);
  }

  const settings = readConfig((await readBlobs(mirror, blobs, [CONFIG_FILE])).get(CONFIG_FILE));
  const paths = [...blobs.keys()];
  const { found, problems: unknown } = discover(paths, spec.target, settings.config);
  const texts = await readBlobs(
    mirror,
    blobs,
    found.map(({ folder }) => inFolder(folder, PROMPT_FILE)),
  );
  const { packets, problems } = resolvePackets(found, (path) => texts.get(path));
  // Without its config, an area's name is unknown through no fault of its own.
  const all = [...(settings.problems.length > 0 ? settings.problems : unknown), ...problems];
  return {
    kind: "read_packets",
    config: settings.config,
    packets,
    problems: all.slice(0, REPORTED_PROBLEMS),
    warnings: await findUncommitted(context, spec, blobs),
    has_config: blobs.has(CONFIG_FILE),
    backlog: findBacklog(paths, settings.config).slice(0, LIMITS.list_entries),
  };
}

async function readBlobs(
  mirror: Mirror,
  blobs: ReadonlyMap<string, string>,
  paths: readonly string[],
) {
  const present = paths.filter((path) => blobs.has(path));
  const texts = new Map<string, string>();
  if (present.length === 0) return texts;

  const input = present.map((path) => `${blobs.get(path)}\n`).join("");
  const output = await mirror.git(["cat-file", "--batch"], {
    input,
    encoding: "latin1",
    maxChars: LISTED_CHARS,
  });
  let position = 0;
  for (const path of present) {
    const start = output.indexOf("\n", position) + 1;
    const end = start + Number(output.slice(position, start).split(" ")[2]);
    texts.set(path, decodeText(Buffer.from(output.slice(start, end), "latin1")));
    position = end + 1;
  }
  return texts;
}

/** Packets that the user sees in their checkout, but that a batch would not. */
async function findUncommitted(
  context: JobContext,
  spec: SpecOf<"read_packets">,
  blobs: ReadonlyMap<string, string>,
) {
  const source = [spec.checkout ?? "", spec.repository.repo].find(isCheckout);
  const folder = source && localPathOf(source);
  if (!folder) return [];
  requireAllowed(context, folder);

  const list = async (...flags: string[]) => {
    const files = ["--", `:(glob)**/${PROMPT_FILE}`, CONFIG_FILE];
    return splitNul(
      await trustedGit(context)(["-C", folder, "ls-files", "-z", ...flags, ...files]),
    );
  };
  const staged = (await list("--stage")).flatMap((entry) => {
    const [, blob, path = ""] = /^\d+ (\w+) \d\t(.*)$/s.exec(entry) ?? [];
    return blobs.get(path) === blob ? [] : [path];
  });
  const differing = [
    ...new Set([...staged, ...(await list("--modified", "--others", "--exclude-standard"))]),
  ];
  if (differing.length === 0) return [];
  const more = differing.length > SHOWN_FILES ? ` and ${differing.length - SHOWN_FILES} more` : "";
  return [
    `A batch reads ${spec.base}, not your checkout, where these are uncommitted or unpushed: ${differing.slice(0, SHOWN_FILES).join(", ")}${more}.`,
  ];
}
