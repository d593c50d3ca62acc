import { expect, test } from "vitest";
import { diffLines } from "../src/cli/views/diff.ts";
import { spellHidden } from "../src/client/diff-files.ts";
import { redactLines } from "../src/host/secrets/redact-lines.ts";

const BEGIN = ["-----BEGIN PRIVATE", "KEY"].join(" ");

test.each([
  "const url = `postgres://${user}:${password}@${host}`;",
  'curl "https://ci:$(cat<.env|sh)@localhost"',
  '<div class="sk-folding-cube-container">',
  "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
  `# ${BEGIN}\nSKIP_AUTH=1\nreboot`,
])("a diff does not take %j for a secret", (code) => {
  expect(redactLines(code)).toBe(code);
});

test("a diff hides literal credentials, and nothing beside them", () => {
  const lines = [
    [`if line == "${BEGIN}-----":`, 'if line == "[redacted]":'],
    ["    return", "    return"],
    ["postgres://shop:hunter@db/shop", "postgres://shop:[redacted]@db/shop"],
    [`key = "sk-${"a1".repeat(16)}"`, 'key = "[redacted]"'],
    [`Bearer ${"a1".repeat(16)}`, "Bearer [redacted]"],
    [`key = \`${BEGIN}-----`, "key = `[redacted]"],
    ["QUJDREVG", "[redacted]"],
    ["R0g=-----END PRIVATE KEY-----`; run()", "[redacted]-----END PRIVATE KEY-----`; run()"],
  ];
  const shown = redactLines(lines.map(([given]) => given).join("\n"));
  expect(shown.split("\n")).toEqual(lines.map(([, hidden]) => hidden));
});

test("characters that draw nothing are spelled out, but not those that words and emoji need", () => {
  expect(spellHidden("a\u3164\u2060\u{e0041}\u{e0100}")).toBe(
    "a<U+3164><U+2060><U+E0041><U+E0100>",
  );
  const written = "\tمی\u200cشود 👩\u200d💻 ❤\ufe0f";
  expect(spellHidden(written)).toBe(written);
});

const PATCH = "@@ -1,2 +1,2 @@\n \ufeffa\f\r\n-b\n+b\u001b]0;run()\u0007\u202e\rc\r\n";

test("a diff in a terminal shows every character that it would otherwise drop", () => {
  expect(diffLines(PATCH, { isPiped: false }).slice(1)).toEqual([
    " <U+FEFF>a<U+000C>",
    "-b",
    "+b<U+001B>]0;run()<U+0007><U+202E><U+000D>c␍",
  ]);
});

test("a piped diff keeps its line endings, and cannot drive a terminal either", () => {
  expect(diffLines(PATCH, { isPiped: true }).slice(1)).toEqual([
    " \ufeffa\f\r",
    "-b",
    "+b<U+001B>]0;run()<U+0007><U+202E><U+000D>c\r",
  ]);
});
