/** The marks that Windows-1252 has where Latin-1 has control characters. */
const WINDOWS_MARKS = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";

/** Text as any editor saves it: UTF-8, UTF-16 in either order with or without a mark, or Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const utf16 = bytes.length % 2 === 0 ? findUtf16(bytes) : undefined;
  if (utf16) return new TextDecoder(utf16).decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return Array.from(bytes, windowsCharacter).join("");
  }
}

function findUtf16([first, second]: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return undefined;
}

/** By hand, since some versions of Node decode Windows-1252 as Latin-1. */
function windowsCharacter(byte: number): string {
  return WINDOWS_MARKS[byte - 0x80] ?? String.fromCharCode(byte);
}
