import type { Readable } from "node:stream";

const LONGEST_LINE_CHARS = 16_000_000;

/** Reads one JSON object a line. Anything else, or a line too long to hold, is passed over. */
export function readJsonLines<Event>(stream: Readable, onEvent: (event: Event) => void): void {
  let partial: string | undefined = "";
  stream.on("data", (chunk: string) => {
    const pieces = chunk.split("\n");
    for (const [index, piece] of pieces.entries()) {
      const isSkipped = partial === undefined || partial.length > LONGEST_LINE_CHARS;
      partial = isSkipped ? undefined : partial + piece;
      if (index === pieces.length - 1) return;
      const event = parseObject<Event>(partial ?? "");
      partial = "";
      if (event !== undefined) onEvent(event);
    }
  });
}

function parseObject<Event>(line: string): Event | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    return JSON.parse(line);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
