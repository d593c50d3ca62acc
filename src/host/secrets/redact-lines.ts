import { REDACTED, redact } from "../../contract/redact.ts";

const KEY_BEGINS = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/;
const KEY_LINE = /^\s*[\w+/=]+(\\n)?\\?\s*(-----END .*)?$/s;
const KEY_HEADER = /^\s*([\w-]+: .*)?$/s;

/** Hides credentials and keeps every line, so that line numbers and a patch's signs stay right. */
export function redactLines(text: string, { isPatch = false } = {}): string {
  const margin = isPatch ? 1 : 0;
  let isInKey = false;
  const lines = text.split("\n").map((line) => {
    const content = line.slice(margin);
    const isHidden = isInKey && KEY_LINE.test(content);
    // A key ends at the first line that cannot be part of one, so code after a mention stays.
    isInKey = KEY_BEGINS.test(content) || isHidden || (isInKey && KEY_HEADER.test(content));
    return line.slice(0, margin) + (isHidden ? REDACTED : redact(content));
  });
  return lines.join("\n");
}
