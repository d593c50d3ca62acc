import { guessCmake } from "./cmake.ts";
import { type Commands, NO_COMMANDS, type Tree } from "./guess.ts";
import { guessNode } from "./node.ts";
import { guessPython } from "./python.ts";

export type { Commands, Tree } from "./guess.ts";
export { findFixingScripts } from "./node.ts";

type Guesser = (tree: Tree) => Partial<Commands> | undefined;

const given =
  (file: string, commands: Partial<Commands>): Guesser =>
  ({ paths }) =>
    paths.includes(file) ? commands : undefined;

const guessRust: Guesser = ({ read }) => {
  const manifest = read("Cargo.toml");
  if (manifest === undefined) return undefined;
  // Cargo fetches nothing without the source, so it has no install. Its downloads are cached.
  return { check: /^\[workspace\]/m.test(manifest) ? "cargo test --workspace" : "cargo test" };
};

const guessGo: Guesser = ({ read }) => {
  // In a workspace, `./...` stops at the edge of the root's own module.
  if (read("go.work") !== undefined) {
    const all = "$(go list -m -f '{{.Path}}/...')";
    return { check: `go vet ${all} && go test ${all}` };
  }
  const manifest = read("go.mod");
  if (manifest === undefined) return undefined;
  const downloads = /^require\b/m.test(manifest) && read("vendor/modules.txt") === undefined;
  return { install: downloads ? "go mod download" : null, check: "go vet ./... && go test ./..." };
};

const guessRuby: Guesser = ({ read }) => {
  const gemfile = read("Gemfile");
  if (gemfile === undefined) return undefined;
  // A gemspec, or a gem at a path, is read from the source.
  const step = /^\s*gemspec\b|\bpath:/m.test(gemfile) ? "setup" : "install";
  return { [step]: "bundle install", check: "bundle exec rake" };
};

const guessMake: Guesser = ({ read }) => {
  const target = /^(test|check)\s*:(?!=)/m.exec(read("Makefile") ?? "")?.[1];
  return target ? { check: `make ${target}` } : undefined;
};

const guessMaven: Guesser = ({ paths, read }) => {
  const pom = read("pom.xml");
  if (pom === undefined) return undefined;
  // `verify` is also the phase that signs, and no key is in the sandbox.
  const unsigned = pom.includes("maven-gpg-plugin") ? " -Dgpg.skip" : "";
  return { check: `${paths.includes("mvnw") ? "./mvnw" : "mvn"} -B verify${unsigned}` };
};

/** The first that finds a check decides. */
const GUESSERS: readonly Guesser[] = [
  guessNode,
  guessRust,
  guessGo,
  (tree) =>
    tree.paths.some((path) => /(^|\/)(test[^/]*|[^/]*_test)\.py$/.test(path))
      ? guessPython(tree)
      : undefined,
  guessRuby,
  given("mix.exs", { setup: "mix deps.get", check: "mix test" }),
  given("gradlew", { check: "./gradlew check" }),
  guessMaven,
  given("build.gradle", { check: "gradle check" }),
  given("build.gradle.kts", { check: "gradle check" }),
  given("Package.swift", { check: "swift test" }),
  guessMake,
  guessCmake,
  given("meson.build", { check: "meson setup build && meson test -C build" }),
  guessPython,
];

/** How this repository is likely to be installed and checked. */
export function guessCommands(tree: Tree): Commands {
  const guesses = GUESSERS.map((guess) => guess(tree));
  return { ...NO_COMMANDS, ...(guesses.find((guess) => guess?.check) ?? guesses.find(Boolean)) };
}
