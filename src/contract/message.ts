/** The lines of a message's last paragraph, if they are all trailers. */
export function trailersOf(message: string): string[] {
  const paragraphs = message.trimEnd().split("\n\n");
  const lines = paragraphs.length > 1 ? (paragraphs.at(-1) ?? "").split("\n") : [];
  return lines.every((line) => /^[\w-]+: /.test(line)) ? lines : [];
}

export function withTrailers(message: string, trailers: readonly string[]): string {
  if (trailers.length === 0) return message;
  const gap = trailersOf(message).length > 0 ? "\n" : "\n\n";
  return `${message.trimEnd()}${gap}${trailers.join("\n")}\n`;
}

export function splitMessage(message: string): { title: string; body: string } {
  const [first = "", ...rest] = message.trim().split("\n");
  return { title: first.slice(0, 200), body: rest.join("\n").trim() };
}
