import * as z from "zod";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";

export const Forge = z.object({
  kind: z.enum(["github", "gitea"]),
  /** The forge's address. Default: taken from the repository's URL. */
  url: z.string().optional(),
  /** `owner/name`. Default: taken from the repository's URL. */
  repo: z.string().optional(),
  /** A variable of the host that holds the token. Default on GitHub: `gh auth token`. */
  token_env: z.string().optional(),
});
export type Forge = z.infer<typeof Forge>;

/** What a host needs to reach a project. It keeps one mirror per `id`. */
export const Repository = z.object({
  id: Id,
  name: z.string(),
  repo: z.string(),
  forge: Forge.nullable(),
  /** For work that bypasses the project's forge: git still signs in with its token. */
  login: Forge.nullable().optional(),
});
export type Repository = z.infer<typeof Repository>;

/** What makes a fresh checkout usable. It comes before every check and every first launch. */
export const Preparation = z.object({
  setup: z.string().nullable(),
  /** Globs of ignored files, copied from `checkout` where this machine has that folder. */
  copy: z.array(z.string()),
  checkout: z.string().nullable(),
  timeout_ms: z.number(),
});
export type Preparation = z.infer<typeof Preparation>;

/** A commit, and a branch of the remote to fetch when the mirror lacks it. */
export const Commit = z.object({ sha: Sha, branch: Branch });
export type Commit = z.infer<typeof Commit>;

const Path = z.string().max(4_096);
const Paths = z.array(Path).max(LIMITS.diff_files);

export const ChangedFile = z.object({
  path: Path,
  old_path: Path.optional(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  /** The size of this file's part of the diff. */
  bytes: z.number(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** What the host saw in a head, compared with its merge base. The gates decide what it means. */
export const RevisionFacts = z.object({
  sha: Sha,
  tree: Sha,
  /** The tip of the base when the host looked. */
  base_sha: Sha,
  merge_base: Sha,
  patch_id: z.string().max(100),
  files: z.array(ChangedFile).max(LIMITS.diff_files),
  /** More files changed than `files` lists, or the diff was too large to scan. */
  truncated: z.boolean(),
  lines_added: z.number(),
  lines_removed: z.number(),
  /** Files that conflict with `base_sha`. */
  conflicts: Paths,
  /** Added or changed symbolic links that lead out of the repository. */
  escaping_links: Paths,
  /** Added lines that look like a credential. Never the value itself. */
  secrets: z.array(z.object({ path: Path, kind: z.string().max(100) })).max(LIMITS.findings),
  /** Existing test files in which a test was deleted, skipped or left out by an `only`. */
  weakened_tests: Paths,
  /** A commit message credits an AI. */
  has_attribution: z.boolean(),
});
export type RevisionFacts = z.infer<typeof RevisionFacts>;

export const Log = z.string().max(LIMITS.log_chars);
export const Problem = z.string().max(4_000);
