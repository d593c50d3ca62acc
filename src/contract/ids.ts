import * as z from "zod";

/** Twelve random characters: a prefix of four is usually enough to name a task. */
export const Id = z.string().regex(/^[0-9a-z]{12}$/, "must be an id of 12 letters and digits");

export const Sha = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "must be a full commit id");

export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256 hash in hex");

export const Slug = z
  .string()
  .regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "must be 1 to 40 lower-case letters, digits and hyphens");

// oxlint-disable-next-line no-control-regex -- git forbids control characters in a ref
const FORBIDDEN_IN_REF = /[\u0000- \u007f~^:?*[\\]|\.\.|@\{|\/\/|^[-/]|[/.]$|(^|\/)\.|\.lock(\/|$)/;

/** The rules of `git check-ref-format --branch`, so a name can never be read as an option. */
export const Branch = z
  .string()
  .min(1)
  .max(250)
  .refine(
    (name) => name !== "@" && name !== "HEAD" && !FORBIDDEN_IN_REF.test(name),
    "must be a valid git branch name",
  );
