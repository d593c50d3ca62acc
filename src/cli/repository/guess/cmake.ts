import { type Commands, chain, type Tree } from "./guess.ts";

/** The folder ignores itself, since the repository may not. */
const NEW_FOLDER = "mkdir -p cmake-build && echo '*' > cmake-build/.gitignore";
const CTEST = "ctest --test-dir cmake-build --output-on-failure --no-tests=error";

const CONDITION = /\b(?:option|if)\s*\(\s*(\w+)/gi;
const TEST_SWITCH = /^(\w+_)?(BUILD|ENABLE|WITH)_(UNIT_?)?TEST(S|ING)?$/i;
const HAS_TESTS = /\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/i;

export function guessCmake({ read }: Tree): Partial<Commands> | undefined {
  const script = read("CMakeLists.txt")?.replace(/^\s*#.*/gm, "");
  if (script === undefined) return undefined;
  // Many libraries build their tests only when asked to.
  const names = new Set([...script.matchAll(CONDITION)].map(([, name = ""]) => name));
  const switches = [...names].filter((name) => TEST_SWITCH.test(name));
  return {
    check: chain(
      NEW_FOLDER,
      ["cmake -B cmake-build", ...switches.map((name) => `-D${name}=ON`)].join(" "),
      "cmake --build cmake-build",
      HAS_TESTS.test(script) && CTEST,
    ),
  };
}
