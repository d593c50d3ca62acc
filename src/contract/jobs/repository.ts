import * as z from "zod";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";

export const Forge = z.object({
  kind: z.enum(["github", "gitea", "gitlab"]),
  /** The forge's address. Default: taken from the repository's URL. */
  url: z.string().optional(),
  /** `owner/name`, on GitLab with any subgroups. Default: taken from the repository's URL. */
  repo: z.string().optional(),
  /** A variable of the host that holds the token. Default on GitHub: `gh auth token`. */
  token_env: z.string().optional(),
});
export type Forge = z.infer<typeof Forge>;

export const Author = z.object({ name: z.string(), email: z.string() });
export type Author = z.infer<typeof Author>;

/** What a host needs to reach a project. It keeps one mirror per `id`. */
export const Repository = z.object({
  id: Id,
  name: z.string(),
  repo: z.string(),
  forge: Forge.nullable(),
  /** For work that bypasses the project's forge: git still signs in with its token. */
  login: Forge.nullable().optional(),
  /** The user's own clone. Where this machine has it, git is configured as it is there. */
  checkout: z.string().optional(),
  /** The project's own base. What is on it has passed the gates, unlike a stack's or a batch's base. */
  trunk: Branch.optional(),
  /** Who asked for the task that the job is about. New commits are theirs. */
  author: Author.optional(),
  /** The project's settings of these names. */
  env: z.array(z.string()).optional(),
  install_env: z.array(z.string()).optional(),
  network: z.array(z.string()).optional(),
});
export type Repository = z.infer<typeof Repository>;

export const Install = z.object({ command: z.string(), inputs: z.array(z.string()) });
export type Install = z.infer<typeof Install>;

/** What makes a fresh checkout usable. It comes before every check and every first launch. */
export const Preparation = z.object({
  install: Install.optional(),
  setup: z.string().nullable(),
  /** Globs of ignored files, copied from the repository's `checkout`. */
  copy: z.array(z.string()),
  timeout_ms: z.number(),
});
export type Preparation = z.infer<typeof Preparation>;

/** A commit, and a branch of the remote to fetch when the mirror lacks it. */
export const Commit = z.object({ sha: Sha, branch: Branch });
export type Commit = z.infer<typeof Commit>;

/**
 * The commits of the base that a task was built on, oldest first. Whatever they reach is not the
 * task's own, even once the base has been rewritten without it.
 */
export const Forks = z.array(Sha);

const Path = z.string().max(4_096);
export const Paths = z.array(Path).max(LIMITS.diff_files);
export const NamedPaths = z.array(Path).max(LIMITS.findings);

export const ChangedFile = z.object({
  path: Path,
  old_path: Path.optional(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  /** The size of this file's part of the diff. */
  bytes: z.number(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** Something in a change that is almost always an accident, and is not published unasked. */
export const Flaw = z.object({
  /** The same wherever this very flaw appears, so the owner clears it once. */
  id: z.string().max(100),
  kind: z.enum([
    "secret",
    "large_file",
    "unfiltered",
    "conflict_markers",
    "nested_repository",
    "case_collision",
    "undoes_base",
  ]),
  /** What is wrong and where, as a sentence. Never a secret's value. */
  text: z.string().max(1_000),
});
export type Flaw = z.infer<typeof Flaw>;

export const Flaws = z.array(Flaw).max(LIMITS.findings);

/** What the host saw in a head, compared with its merge base. The gates decide what it means. */
export const RevisionFacts = z.object({
  sha: Sha,
  tree: Sha,
  /** The tip of the base when the host looked. */
  base_sha: Sha,
  merge_base: Sha,
  /** It holds commits that were once the base's, and no longer are. */
  is_adrift: z.boolean(),
  /** What its own commits say of it, or else which files it changes. */
  message: z.string().max(4_000),
  files: z.array(ChangedFile).max(LIMITS.diff_files),
  /** More files changed than `files` lists, or the diff was too large to scan. */
  truncated: z.boolean(),
  lines_added: z.number(),
  lines_removed: z.number(),
  /** Files that conflict with `base_sha`. */
  conflicts: Paths,
  /** Added or changed symbolic links that lead out of the repository. */
  escaping_links: Paths,
  flaws: Flaws,
  /** Existing test files in which a test was deleted, skipped or left out by an `only`. */
  weakened_tests: Paths,
  /** A commit message credits an AI. */
  has_attribution: z.boolean(),
  /** Its base, or the user's checkout, has a `commit-msg` hook. */
  has_message_hook: z.boolean().optional(),
});
export type RevisionFacts = z.infer<typeof RevisionFacts>;

export const Log = z.string().max(LIMITS.log_chars);
export const Problem = z.string().max(4_000);

/** Work that a job set aside under a ref of the host's mirror. */
export const SetAside = z.object({
  task: Id,
  repository: Path,
  ref: z.string().max(300),
  reason: z.string().max(1_000),
  /** It holds files that git ignores, so it must stay on this machine. */
  has_ignored: z.boolean().optional(),
});
export type SetAside = z.infer<typeof SetAside>;

const FORKS_KEPT = 40;

/** The first always stays: it is the one that an old copy of the branch would bring back. */
export function withFork(forks: readonly string[], sha: string): string[] {
  const [first = sha, ...later] = forks;
  const others = later.filter((each) => each !== sha).slice(-FORKS_KEPT);
  return first === sha && others.length === 0 ? [sha] : [first, ...others, sha];
}
