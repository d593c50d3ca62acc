import type { Migration } from "../src/storage/migrate.ts";
import workspaces from "./directory/0001_workspaces.sql";
import chunks from "./transcript/0001_chunks.sql";
import core from "./workspace/0001_core.sql";

// A released migration is never edited or removed: add another.
export const WORKSPACE_MIGRATIONS: readonly Migration[] = [{ name: "0001_core", sql: core }];

export const TRANSCRIPT_MIGRATIONS: readonly Migration[] = [{ name: "0001_chunks", sql: chunks }];

export const DIRECTORY_MIGRATIONS: readonly Migration[] = [{ name: "0001_workspaces", sql: workspaces }];
