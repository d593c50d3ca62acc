import { refractor, type Syntax } from "refractor/core";

/** Each grammar is fetched when a file first needs it. The keys are extensions, or whole names. */
const GRAMMARS: Readonly<Record<string, () => Promise<{ default: Syntax }>>> = {
  "sh bash zsh": () => import("refractor/bash"),
  "c h": () => import("refractor/c"),
  "cc cpp cxx hh hpp": () => import("refractor/cpp"),
  cs: () => import("refractor/csharp"),
  css: () => import("refractor/css"),
  dart: () => import("refractor/dart"),
  dockerfile: () => import("refractor/docker"),
  "ex exs": () => import("refractor/elixir"),
  go: () => import("refractor/go"),
  "graphql gql": () => import("refractor/graphql"),
  hs: () => import("refractor/haskell"),
  "hcl tf": () => import("refractor/hcl"),
  "ini cfg": () => import("refractor/ini"),
  java: () => import("refractor/java"),
  "json jsonc": () => import("refractor/json"),
  "js jsx mjs cjs": () => import("refractor/jsx"),
  "kt kts": () => import("refractor/kotlin"),
  lua: () => import("refractor/lua"),
  "makefile mk": () => import("refractor/makefile"),
  "md mdx": () => import("refractor/markdown"),
  "html xml svg vue svelte": () => import("refractor/markup"),
  php: () => import("refractor/php"),
  proto: () => import("refractor/protobuf"),
  "py pyi": () => import("refractor/python"),
  "rb gemfile rakefile": () => import("refractor/ruby"),
  rs: () => import("refractor/rust"),
  scala: () => import("refractor/scala"),
  scss: () => import("refractor/scss"),
  sql: () => import("refractor/sql"),
  swift: () => import("refractor/swift"),
  toml: () => import("refractor/toml"),
  tsx: () => import("refractor/tsx"),
  "ts mts cts": () => import("refractor/typescript"),
  "yml yaml": () => import("refractor/yaml"),
  zig: () => import("refractor/zig"),
};

export function extensionOf(path: string): string {
  return path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
}

/** The name of the grammar for an extension, once it is ready. Null if there is none. */
export async function loadLanguage(extension: string): Promise<string | null> {
  const found = Object.entries(GRAMMARS).find(([names]) => names.split(" ").includes(extension));
  if (!found) return null;
  const { default: syntax } = await found[1]();
  refractor.register(syntax);
  return syntax.displayName;
}
