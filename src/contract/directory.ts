import * as z from "zod";
import { Done, Nothing } from "./fields.ts";
import { Slug } from "./ids.ts";

/** Calls to `POST /v1/directory/{name}`, made with the deployment's owner secret. */
export const DIRECTORY_OPERATIONS = {
  /** Idempotent. Each call gives a new owner's token, so it also recovers a lost one. */
  create_workspace: {
    input: z.strictObject({ name: Slug }),
    output: z.object({ workspace: z.string(), token: z.string(), created: z.boolean() }),
  },
  list_workspaces: {
    input: Nothing,
    output: z.object({
      workspaces: z.array(z.object({ name: z.string(), created_at: z.number() })),
    }),
  },
  /** Deletes it for good: its state at once, and its transcripts soon after. Repositories are untouched. */
  delete_workspace: { input: z.strictObject({ name: Slug }), output: Done },
};

type Declared = typeof DIRECTORY_OPERATIONS;
export type DirectoryOperationName = keyof Declared;
export type DirectoryInput<Name extends DirectoryOperationName> = z.infer<Declared[Name]["input"]>;
export type DirectoryOutput<Name extends DirectoryOperationName> = z.infer<
  Declared[Name]["output"]
>;
