import { REDACTED, redactCode } from "../../contract/redact.ts";

const KEY_BEGINS = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[\w\s+/=\\]*$/;
/** A line of base64, which may stand in a string. What follows the key's end is not part of it. */
const KEY_LINE = /^\s*=?[A-Za-z0-9+/]+={0,2}(?=(\\n)?\\?\s*($|-----END ))/;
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
    const shown = isHidden ? content.replace(KEY_LINE, REDACTED) : content;
    return line.slice(0, margin) + redactCode(shown);
  });
  return lines.join("\n");
}
