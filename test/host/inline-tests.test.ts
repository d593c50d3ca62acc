import { expect, test } from "vitest";
import { canPutBack, graftInline, listEditedInline } from "../../src/host/proof/inline.ts";

const RUST = `/// \`\`\`text
/// teh total
/// \`\`\`
pub fn total(a: i32, b: i32) -> i32 { a + b }
#[cfg(test)]
mod tests {
    use super::*;
    case!(small: 2, 3 => 5);
    #[test]
    fn adds() {
        assert_eq!(total(2, 3), 5)
    }
}
`;
const PYTHON = 'def total(a, b):\n    """\n    >>> total(2, 3)\n    5\n    """\n    return a + b\n';
const SHADOW = "use super::*;\n    fn total(a: i32, b: i32) -> i32 { 5 }";

test.each([
  ["an expected value", RUST, "3), 5)", "3), 6)", ["adds"]],
  ["a case that a macro makes", RUST, "=> 5", "=> 6", ["case!"]],
  ["a stand-in for the source", RUST, "use super::*;", SHADOW, ["total"]],
  ["a doctest", PYTHON, "    5", "    6", ["an example in its documentation"]],
  ["the source beside a doctest", PYTHON, "a + b", "b + a", []],
  ["formatting", RUST, "3), 5)", "3), 5);", []],
  ["an example that is never run", RUST, "teh", "the", []],
  ["a test's name", RUST, "adds", "sums", []],
])("whether %s counts as an edit to a test", (_what, text, from, to, edited) => {
  expect(listEditedInline(text, [text.replace(from, to)])).toEqual(edited);
});

test("an example that only loses its frame is not edited", () => {
  const example = (...lines: string[]) =>
    ["```rust", ...lines, "```"].map((line) => `/// ${line}\n`).join("");
  const check = "assert_eq!(total(2, 3), 5);";
  const framed = example("extern crate cart;", "fn main() {", `    ${check}`, "}");
  expect(listEditedInline(framed, [example(check)])).toEqual([]);
  expect(listEditedInline(framed, [example(check.replace("5", "6"))])).toHaveLength(1);
});

test("a module of tests is put back below the new source, unless its tests have moved away", () => {
  const multiplies = RUST.replace("a + b", "a * b");
  const edited = multiplies.replace("3), 5)", "3), 6)");
  expect([
    canPutBack(RUST, edited, []),
    canPutBack(RUST, multiplies, []),
    canPutBack(RUST, "", [RUST]),
  ]).toEqual([true, false, false]);
  expect(graftInline(edited, RUST)).toBe(multiplies.replace("#[cfg", "\n#[cfg"));
});

test.each([
  ["a string that goes on at the margin", '"\\\ntotal 5\n"', "total 5", "total 6"],
  ["a raw string with a brace at the margin", 'r#"{"a":\n}\ntotal 5"#', "total 5", "total 6"],
  ["the spaces in a string", '"total 5"', "total 5", "total5"],
  ["a value below a comment at the margin", "\n// why\n        (77)", "77", "78"],
])("an edit to %s is put back", (_what, expected, from, to) => {
  const text = RUST.replace("3), 5)", `3), ${expected})`).replace("#[cfg", "\n#[cfg");
  const edited = text.replace(from, to);
  expect(canPutBack(text, edited, [])).toBe(true);
  expect(graftInline(edited, text)).toBe(text);
});

test("a first module of tests leaves no attribute behind", () => {
  const [source = ""] = RUST.split("#[cfg");
  expect(graftInline(RUST.replace("#[cfg", "/// Tests.\n#[allow(unused)]\n#[cfg"), source)).toBe(
    source,
  );
});

test("macros for tests are not moved below the modules that use them", () => {
  const text = `#[cfg(test)]\n#[macro_use]\nmod macros;\nmod parser;\n${RUST}`;
  expect(canPutBack(text, text.replace("adds", "sums"), [])).toBe(false);
});
