import { basename, isAbsolute, resolve } from "node:path";
import { UserError } from "../errors.ts";
import { findCheckout, tryGit } from "./git.ts";
import { type Commands, findFixingScripts, guessCommands, type Tree } from "./guess/index.ts";

export interface DetectedRepository extends Commands {
  readonly name: string;
  readonly checkout: string;
  /** Where merges land: the remote's URL, or the checkout itself. */
  readonly repo: string;
  readonly remote: string | undefined;
  readonly base: string;
  /** The branch that is checked out, where it is not the base. */
  readonly otherBranch: string | undefined;
  readonly unpushedCommits: number;
  readonly fixingScripts: string[];
  /** Ignored files that look like local settings. They are copied only when the user says so. */
  readonly envFiles: string[];
}

export interface Choices {
  readonly base?: string | undefined;
  /** A remote's name, or false to land in the checkout itself. */
  readonly remote?: string | false | undefined;
}

function chooseRemote(checkout: string, wanted: Choices["remote"]): string | undefined {
  if (wanted === false) return undefined;
  const remotes = tryGit(checkout, "remote")?.split("\n").filter(Boolean) ?? [];
  if (wanted === undefined) return remotes.includes("origin") ? "origin" : remotes[0];
  if (remotes.includes(wanted)) return wanted;
  throw new UserError(`There is no remote "${wanted}". Remotes: ${remotes.join(", ") || "none"}.`);
}

function remoteAddress(checkout: string, remote: string): string {
  const address = tryGit(checkout, "remote", "get-url", "--", remote) ?? "";
  if (/^https?:\/\/[^/]*@/.test(address)) {
    // A token in the address would be stored on the server and shown in the dashboard.
    return address.replace(/\/\/[^/]*@/, "//");
  }
  const isUrl = /^[^/]+:/.test(address);
  return isUrl || isAbsolute(address) ? address : resolve(checkout, address);
}

function chooseBase(checkout: string, remote: string | undefined, current: string | undefined) {
  if (remote === undefined) return current;
  const prefix = `refs/remotes/${remote}/`;
  const exists = (branch: string) =>
    tryGit(checkout, "rev-parse", "-q", "--verify", prefix + branch);
  const remoteHead = tryGit(checkout, "symbolic-ref", "-q", `${prefix}HEAD`)?.slice(prefix.length);
  return [remoteHead, "main", "master"].find((branch) => branch && exists(branch)) ?? current;
}

function projectName(checkout: string): string {
  const slug = basename(checkout).normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return (
    slug
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 40)
      .replace(/^-|-$/g, "") || "project"
  );
}

export function readTree(checkout: string, ref: string): Tree {
  const paths = tryGit(checkout, "ls-tree", "-r", "-z", "--name-only", ref)?.split("\0") ?? [];
  return {
    paths,
    read: (path) =>
      paths.includes(path) ? tryGit(checkout, "cat-file", "blob", `${ref}:${path}`) : undefined,
  };
}

/** Reads a checkout, and changes nothing in it. */
export function detectRepository(folder: string, choices: Choices): DetectedRepository {
  const checkout = findCheckout(folder);
  if (checkout === undefined) {
    throw new UserError(`${folder} is not in a git checkout. Go to one, or run "git init" first.`);
  }
  if (tryGit(checkout, "rev-parse", "-q", "--verify", "HEAD") === undefined) {
    throw new UserError('This repository has no commits. Make a first one with "git commit".');
  }
  const remote = chooseRemote(checkout, choices.remote);
  const current = tryGit(checkout, "branch", "--show-current") || undefined;
  const base = choices.base ?? chooseBase(checkout, remote, current);
  if (base === undefined) {
    throw new UserError("No branch is checked out. Name the one to merge into with --base.");
  }

  const local = `refs/heads/${base}`;
  const published = remote ? `refs/remotes/${remote}/${base}` : local;
  const tip = [published, local].find((ref) =>
    tryGit(checkout, "rev-parse", "-q", "--verify", ref),
  );
  if (tip === undefined) throw new UserError(`There is no branch "${base}". Name one with --base.`);

  const tree = readTree(checkout, tip);
  const ignored = tryGit(checkout, "ls-files", "-oi", "--exclude-standard", "--directory", ".env*");
  return {
    name: projectName(checkout),
    checkout,
    repo: remote ? remoteAddress(checkout, remote) : checkout,
    remote,
    base,
    otherBranch: current === base ? undefined : current,
    unpushedCommits: Number(tryGit(checkout, "rev-list", "--count", `${tip}..${local}`) ?? 0),
    envFiles: ignored?.split("\n").filter((path) => path && !path.endsWith("/")) ?? [],
    fixingScripts: findFixingScripts(tree),
    ...guessCommands(tree),
  };
}
