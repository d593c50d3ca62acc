import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { Repository } from "../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { readText } from "../disk/files.ts";
import type { JobContext } from "../jobs/context.ts";
import { isAllowed, isCheckout, localPathOf } from "./remote.ts";
import { type Git, trustedGit } from "./run.ts";

/** A config file that is included but does not exist yet cannot be watched. */
const TRUSTED_FOR_MS = MINUTE_MS;
/** File times come from a coarser clock than `Date.now`. */
const CLOCK_TICK_MS = 20;

/** Who commits, how they sign, and how the remote is reached. None of it is a repository's code. */
const FOR_MIRROR =
  /^(user|gpg|ssh|http|credential|url|protocol|lfs)\.|^core\.(sshcommand|gitproxy)$|^push\.pushoption$/;
const OF_REMOTE = /^remote\.(.+)\.(pushurl|proxy|proxyauthmethod|uploadpack|receivepack)$/;

/** How files are read, written and merged. These may run the repository's code. */
const FOR_CHECKOUTS =
  /^merge\.(.+\.(driver|recursive)|renormalize|default)$|^core\.(autocrlf|eol|safecrlf)$/;
/** The account's habits, which hold no secret and name no key. */
const FOR_HOME =
  /^(alias|color|diff|merge|pull|rebase|rerere|status|log|advice|filter\.lfs)\.|^init\.defaultbranch$|^core\.(autocrlf|eol|safecrlf|whitespace|quotepath|commentchar|precomposeunicode)$|^http\.ssl(cainfo|capath|verify)$/;
const FILTER_COMMAND = /^filter\.(?!lfs\.)(.+)\.(clean|smudge|process)$/;

export type Setting = readonly [key: string, value: string];

export interface Person {
  readonly name: string;
  readonly email: string;
}

export interface Committer extends Person {
  /** Of the commits that have no other. */
  readonly author: Person;
  readonly signs: boolean;
}

const NOBODY: Person = { name: "Sluice", email: "sluice@localhost" };
export const DEFAULT_COMMITTER: Committer = { ...NOBODY, author: NOBODY, signs: false };

/** How git is configured in the user's checkout, or else in their account. */
export interface UserGit {
  /** Undefined where this machine does not have it. */
  readonly checkout: string | undefined;
  readonly committer: Committer;
  /** What the mirror would not see by itself. */
  readonly forMirror: readonly Setting[];
  readonly forCheckouts: readonly Setting[];
  /** `core.precomposeUnicode` is on, in the account or in the checkout. */
  readonly composesAccents: boolean;
  /** The filters that are defined, and whether the user's git insists on each. */
  readonly filters: ReadonlyMap<string, { readonly isRequired: boolean }>;
  /** The attributes and ignore rules that the checkout has besides the committed ones. */
  readonly attributes: string;
  readonly excludes: string;
  /** What a sandbox's home has in place of the account's config and ignore rules. */
  readonly forHome: readonly Setting[];
  readonly globalExcludes: string;
  /** The account's `core.hooksPath`, if that is one folder for all repositories. */
  readonly hookFolders: readonly string[];
}

export const NO_USER_GIT: UserGit = {
  checkout: undefined,
  committer: DEFAULT_COMMITTER,
  forMirror: [],
  forCheckouts: [],
  composesAccents: false,
  filters: new Map(),
  attributes: "",
  excludes: "",
  forHome: [],
  globalExcludes: "",
  hookFolders: [],
};

type Source = Pick<Repository, "repo" | "checkout">;

const known = new Map<string, { git: UserGit; files: string[]; stamp: string }>();

/** With no repository, it is the account's. */
export async function readUserGit(
  context: JobContext,
  repository: Source = { repo: "" },
): Promise<UserGit> {
  const checkout = findUserCheckout(context, repository);
  const key = JSON.stringify([checkout, repository.repo]);
  const before = known.get(key);
  if (before && before.stamp === stampOf(before.files)) return before.git;

  const readAt = Date.now();
  const git = trustedGit(context, [], {}, checkout);

  const [own, everywhere, infoFolder] = await Promise.all([
    listSettings(git),
    checkout === undefined ? undefined : listSettings(trustedGit(context)),
    checkout && git(["rev-parse", "--path-format=absolute", "--git-path", "info"]),
  ]);
  const [attributes = "", exclude = ""] = infoFolder
    ? ["attributes", "exclude"].map((name) => join(infoFolder, name))
    : [];
  const settings = own.map(({ setting }) => setting);
  const isSeenAnyway = ({ file, setting }: Listed) =>
    (everywhere ?? own).some((each) => each.file === file && each.setting[0] === setting[0]);
  const unseen = own.filter((each) => !isSeenAnyway(each)).map(({ setting }) => setting);
  const values = new Map(settings);
  const account = new Map((everywhere ?? own).map(({ setting }) => setting));
  const inHome = (path: string) => path.replace(/^~(?=\/)/, homedir());
  const globalAttributes = inHome(
    values.get("core.attributesfile") ?? join(configHome(), "attributes"),
  );
  const globalExcludes = inHome(account.get("core.excludesfile") ?? join(configHome(), "ignore"));
  const hooks = [account.get("core.hookspath") ?? []].flat().map(inHome);
  const author = personOf("author", values);
  const filters = findFilters(values);

  const userGit: UserGit = {
    checkout,
    committer: {
      ...personOf("committer", values),
      author,
      signs: isTrue(values.get("commit.gpgsign")),
    },
    forMirror: unseen.flatMap((setting) => forMirror(setting, values, repository)),
    forCheckouts: [
      ...settings.filter(([name]) => FOR_CHECKOUTS.test(name)),
      ...[...filters.keys()].flatMap((name) => filterSettings(name, values)),
    ],
    composesAccents: [own, everywhere].some((listed) =>
      isTrue(
        listed?.findLast(({ setting }) => setting[0] === "core.precomposeunicode")?.setting[1],
      ),
    ),
    filters,
    attributes: [globalAttributes, attributes].map((file) => readText(file) ?? "").join("\n"),
    excludes: readText(exclude) ?? "",
    forHome: [
      ["user.name", author.name],
      ["user.email", author.email],
      ...[...account].filter(([name, value]) => FOR_HOME.test(name) && redact(value) === value),
      ...hooks.map((path) => ["core.hooksPath", path] as const),
    ],
    globalExcludes: readText(globalExcludes) ?? "",
    hookFolders: hooks.filter((path) => isAbsolute(path)),
  };
  const files = [
    ...new Set(own.map(({ file }) => resolve(checkout ?? "/", file))),
    join(homedir(), ".gitconfig"),
    join(configHome(), "config"),
    globalAttributes,
    globalExcludes,
    attributes,
    exclude,
  ];
  const stamp = stampOf(files);
  // A file that was saved during the reading would lend its new stamp to its old content.
  const isSettled = files.every((file) => changedAt(file) < readAt - CLOCK_TICK_MS);
  if (isSettled) known.set(key, { git: userGit, files, stamp });

  return userGit;
}

function findUserCheckout(context: JobContext, { checkout, repo }: Source): string | undefined {
  const found = [checkout ?? "", repo].find((path) => isCheckout(path) && isAllowed(context, path));
  return found && localPathOf(found);
}

interface Listed {
  readonly file: string;
  readonly setting: Setting;
}

async function listSettings(git: Git): Promise<Listed[]> {
  const output = await git(["config", "--list", "--show-origin", "-z"]);
  // A key with no value is git's shortest way to say true.
  return [...output.matchAll(/([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g)].flatMap(
    ([, origin = "", key = "", value = "true"]) =>
      origin.startsWith("file:") ? { file: origin.slice(5), setting: [key, value] as const } : [],
  );
}

/** The remote has its own name in the checkout, and is `origin` in the mirror. */
function forMirror(
  [key, value]: Setting,
  values: Map<string, string>,
  { repo }: Source,
): Setting[] {
  const [, remote, name] = OF_REMOTE.exec(key) ?? [];
  if (values.get(`remote.${remote}.url`) === repo) return [[`remote.origin.${name}`, value]];
  return FOR_MIRROR.test(key) ? [[key, value]] : [];
}

/** In the order in which git itself looks. */
function personOf(role: "author" | "committer", values: Map<string, string>): Person {
  const find = (part: "name" | "email") =>
    process.env[`GIT_${role}_${part}`.toUpperCase()] ||
    values.get(`${role}.${part}`) ||
    values.get(`user.${part}`);
  return {
    name: find("name") || NOBODY.name,
    email: find("email") || process.env.EMAIL || NOBODY.email,
  };
}

function findFilters(values: Map<string, string>): UserGit["filters"] {
  const names = [...values.keys()].flatMap((key) => FILTER_COMMAND.exec(key)?.[1] ?? []);
  return new Map(
    names.map((name) => [name, { isRequired: isTrue(values.get(`filter.${name}.required`)) }]),
  );
}

/** Every filter is required here: one that fails in silence would publish what it hides. */
function filterSettings(name: string, values: Map<string, string>): Setting[] {
  const commands = values.has(`filter.${name}.process`) ? ["process"] : ["clean", "smudge"];
  const keys = commands.map((command) => `filter.${name}.${command}`);
  return [
    ...keys.map((key) => [key, values.get(key) || "cat"] as const),
    [`filter.${name}.required`, "true"],
  ];
}

function isTrue(value: string | undefined): boolean {
  return /^(true|yes|on|0*[1-9]\d*)$/i.test(value ?? "");
}

function configHome(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
}

function stampOf(files: readonly string[]): string {
  return JSON.stringify([Math.floor(Date.now() / TRUSTED_FOR_MS), files.map(changedAt)]);
}

function changedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
}
