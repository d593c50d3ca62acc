// A project's other commands, each run on a fresh checkout as its check is.
import * as z from "zod";
import { Id } from "../ids.ts";
import { CheckTerms } from "./git.ts";
import { Commit, Log } from "./repository.ts";

const Terms = CheckTerms.pick({ repository: true, preparation: true, base: true });

/** Run the base's `commit-msg` hook on a message, and on those of a head's own commits if it is given. */
export const MessageSpec = Terms.extend({
  kind: z.literal("message"),
  message: z.string(),
  head: Commit.nullable(),
});
export const MessageResult = z.object({
  kind: z.literal("message"),
  state: z.enum(["accepted", "refused", "cannot_run"]),
  log: Log,
});

/** Serve a commit until it has been idle, in place of any other of that task. With none, only stop. */
export const PreviewSpec = Terms.extend({
  kind: z.literal("preview"),
  task: Id,
  command: z.string(),
  commit: Commit.nullable(),
});
export const PreviewResult = z.object({
  kind: z.literal("preview"),
  port: z.number().int().nullable(),
  log: Log,
});
