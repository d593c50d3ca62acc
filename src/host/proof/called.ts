import { basename, dirname, join } from "node:path";
import { parseFields } from "../disk/fields.ts";
import {
  isCalled,
  isCalledRule,
  isMakefile,
  listRules,
  RUNNER_FIELDS,
  scriptsOf,
} from "./manifests.ts";
import { isCode, isSettingsPath, isTooling } from "./test-paths.ts";

const MOST_FILES = 100;
const STARTS_PROGRAM =
  /^((ba|z|da)?sh|source|\.|exec|node|tsx|ts-node|bun|python[\d.]*|ruby|perl)$/;
const NAMES_SETTINGS =
  /^(-r|--require|--import|--loader|-c|--config|--file|--(global-?)?setup\w*)$/i;
const SETUP_KEY =
  /(?:setup\w*|globalTeardown|require|preset|testEnvironment|runner|resolver|file)["']?\s*[:=]\s*(\[[^\]]*\]|\S+)/gi;

/** What a check's command leads to in one commit. */
export interface Called {
  /** The words of all those commands, among them the names of scripts and targets. */
  readonly words: ReadonlySet<string>;
  /** The scripts that they run, and the settings and setup files that they name. */
  readonly files: ReadonlySet<string>;
}

export interface Files {
  readonly paths: ReadonlySet<string>;
  read(path: string): Promise<string>;
}

const wordsOf = (text: string) => text.match(/[^\s;&|()<>"'`=,[\]]+/g) ?? [];

/** Follows a command through package scripts, targets of `make` and shell scripts. */
export async function findCalled(
  command: string,
  tree: Files,
  manifests: readonly string[],
): Promise<Called> {
  const [words, files, seen] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const queue: { text: string; folder: string }[] = [];
  const enqueue = (text: string, folder: string) => {
    if (!seen.has(`${folder} ${text}`)) queue.push({ text, folder });
    seen.add(`${folder} ${text}`);
  };
  function resolve(word: string, folder: string): string | undefined {
    const path = word.replace(/^(<rootDir>|\$\{?\w+\}?)?\//, "");
    const endings = ["", ".js", ".ts", ".cjs", ".mjs"];
    return [folder, "."]
      .flatMap((each) => endings.map((end) => join(each, path + end)))
      .find((each) => tree.paths.has(each));
  }
  async function take(path: string | undefined): Promise<void> {
    if (path === undefined || files.has(path) || files.size >= MOST_FILES) return;
    files.add(path);
    const text = await tree.read(path);
    if (/\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text))
      enqueue(text.replace(/^\s*#.*/gm, ""), dirname(path));
    else if (!isCode(path) || /config|rc\./.test(basename(path)))
      await takeSetupFiles(text, dirname(path));
  }
  async function takeSetupFiles(settings: string, folder: string): Promise<void> {
    for (const [, value = ""] of settings.matchAll(SETUP_KEY))
      for (const [, word = ""] of value.matchAll(/["']([^"']+)["']/g))
        await take(resolve(word, folder));
  }
  async function read({ text, folder }: (typeof queue)[number]): Promise<void> {
    for (const statement of text.split(/&&|\|\||[;\n]/)) {
      // A program whose output is compared is what is being tested.
      const standsAlone = !/\||\$\(|`|<\(|>(?!&| ?\/dev\/null)/.test(statement);
      const list = wordsOf(statement);
      for (const [index, word] of list.entries()) {
        words.add(word);
        const before = list.slice(0, index).findLast((each) => !each.startsWith("-")) ?? "sh";
        const path = resolve(word, folder);
        const isRun =
          STARTS_PROGRAM.test(before) && path !== undefined && (standsAlone || isTooling(path));
        if (isRun || NAMES_SETTINGS.test(list[index - 1] ?? "")) await take(path);
      }
    }
  }

  enqueue(command, ".");
  for (const path of [...tree.paths].filter(isSettingsPath).slice(0, MOST_FILES)) await take(path);
  const texts = await Promise.all(
    manifests
      .filter((path) => tree.paths.has(path))
      .map(async (path) => ({ path, text: await tree.read(path) })),
  );
  for (const next of queue) {
    await read(next);
    for (const { path, text } of texts) {
      const bodies = isMakefile(path)
        ? listRules(text).filter((rule) => isCalledRule(rule, words))
        : Object.entries(scriptsOf(text)).flatMap(([name, body]) =>
            isCalled(name, words) ? body : [],
          );
      for (const body of bodies) enqueue(body.replace(/^\t[@-]+/gm, "\t"), dirname(path));
    }
  }
  for (const { path, text } of texts.filter((each) => each.path.endsWith(".json")))
    await takeSetupFiles(
      JSON.stringify(RUNNER_FIELDS.map((name) => parseFields(text)?.[name])),
      dirname(path),
    );
  return { words, files };
}
