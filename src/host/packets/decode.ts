import { isUtf8 } from "node:buffer";

/** The marks that Windows-1252 has where Latin-1 has control characters. */
const WINDOWS_MARKS = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";

/** Text as any editor saves it: UTF-8, UTF-16 in either order with or without a mark, or Windows-1252. */
export function decodeText(bytes: Buffer): string {
  const order = bytes.length % 2 === 0 ? utf16Order(bytes) : undefined;
  if (order) {
    const littleEndian = order === "little" ? bytes : Buffer.from(bytes).swap16();
    return littleEndian.toString("utf16le").replace(/^\uFEFF/, "");
  }
  if (isUtf8(bytes)) return bytes.toString("utf8").replace(/^\uFEFF/, "");
  return bytes
    .toString("latin1")
    .replace(/[\u0080-\u009f]/g, (mark) => WINDOWS_MARKS.charAt(mark.charCodeAt(0) - 0x80));
}

function utf16Order([first, second]: Buffer): "little" | "big" | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "little";
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? "big" : undefined;
}
