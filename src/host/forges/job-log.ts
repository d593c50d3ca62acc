import { redact } from "../../contract/redact.ts";
import { createExcerpt } from "../wording/excerpt.ts";

const REMEMBERED_LOGS = 200;
/** A matrix can fail a hundred times over for one cause. */
export const LOGS_PER_COMMIT = 3;

/** The first errors and the end of a CI job's log, which is never held whole. */
export async function excerptOf(log: ReadableStream<Uint8Array>): Promise<string> {
  const excerpt = createExcerpt(redact);
  for await (const text of log.pipeThrough(new TextDecoderStream())) excerpt.add(text);
  return excerpt.text().replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
}

/** A finished run's log is downloaded once. One that could not be is tried at the next look. */
export function rememberLogs() {
  const logs = new Map<string | number, string>();
  return async (run: string | number, download: () => Promise<string | undefined>) => {
    const log = logs.get(run) ?? (await download());
    if (logs.size >= REMEMBERED_LOGS) logs.clear();
    if (log !== undefined) logs.set(run, log);
    return log;
  };
}
