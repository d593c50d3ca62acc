import { foldName } from "../../../contract/fold-name.ts";

/** Disks allow a name 255 bytes, and an extension and a copy's number must fit too. */
const STEM_BYTES = 200;
/** Control characters, and the marks that make `gpj.exe` read as `exe.jpg`. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

function split(name: string): [stem: string, extension: string] {
  const extension = /(?<=.)\.\w{1,16}$/.exec(name)?.[0] ?? "";
  return [name.slice(0, name.length - extension.length), extension];
}

function cut(stem: string): string {
  let kept = "";
  let bytes = 0;
  for (const character of stem) {
    bytes += encodeURIComponent(character).replace(/%../g, "x").length;
    if (bytes > STEM_BYTES) break;
    kept += character;
  }
  return kept;
}

/** A name that is one step of a path on any disk, and as near to the given one as that allows. */
export function safeFileName(given: string): string {
  const last = given.split(/[/\\]/).at(-1) ?? "";
  const [stem, extension] = split(last.replace(UNPRINTABLE, "").normalize().trim());
  const name = cut(stem) + extension;
  return /^\.*$/.test(name) ? "file" : name;
}

/** `shot.png`, or else `shot-2.png`. Some disks ignore case, so this does too. */
export function unusedFileName(name: string, used: readonly string[]): string {
  const taken = new Set(used.map(foldName));
  const [stem, extension] = split(name);
  let unused = name;
  for (let copy = 2; taken.has(foldName(unused)); copy++) unused = `${stem}-${copy}${extension}`;
  return unused;
}
