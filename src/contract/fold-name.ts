/** Names with the same fold are one file on macOS, which ignores case and how accents are encoded. */
export function foldName(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
