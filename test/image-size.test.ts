import { expect, test } from "vitest";
import { longestSideOf } from "../src/host/launch/image-size.ts";
import { png } from "./support/png.ts";

const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
const WEBP = "52494646 00000000 57454250";

test.each([
  ["image/png", png(300, 9_000)],
  ["image/gif", hex("474946383961 2823 2c01")],
  ["image/jpeg", hex("ffd8 ffe0 0004 0000 ffc4 0002 ff ffc2 0011 08 2328 012c")],
  ["image/webp", hex(`${WEBP} 56503820 00000000 000000 9d012a 2c01 2823`)],
  ["image/webp", hex(`${WEBP} 5650384c 00000000 2f 2bc1c908`)],
  ["image/webp", hex(`${WEBP} 56503858 0a000000 00000000 2b0100 272300`)],
])("the header of %s gives its longer side, and one that is cut short gives none", (type, data) => {
  expect(longestSideOf(type, data)).toBe(9_000);
  expect(longestSideOf(type, data.subarray(0, 9))).toBeUndefined();
});
