/** What editors and shells save. Among all encodings, a short text is often taken for a rare one. */
const ENCODINGS = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"];

/** The libraries' tables are large, so they load only once there are bytes to read. */
export function decodeText(bytes: Buffer): string {
  const { chardet }: typeof import("jschardet") = require("jschardet");
  const iconv: typeof import("iconv-lite") = require("iconv-lite");
  // A log that is full of colour codes is taken for binary, which has no encoding.
  const { encoding } = chardet.detect(bytes, { includeEncodings: ENCODINGS });
  return iconv.decode(bytes, encoding ?? "utf-8");
}
