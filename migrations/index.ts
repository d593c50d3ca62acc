import type { Migration } from "../src/storage/migrate.ts";
import workspaces from "./directory/0001_workspaces.sql";
import chunks from "./transcript/0001_chunks.sql";
import core from "./workspace/0001_core.sql";
import fleet from "./workspace/0002_fleet.sql";
import stacks from "./workspace/0003_stacks.sql";
import leads from "./workspace/0004_leads.sql";
import batches from "./workspace/0005_batches.sql";
import checklists from "./workspace/0006_checklists.sql";
import progress from "./workspace/0007_progress.sql";
import memory from "./workspace/0008_memory.sql";
import recall from "./workspace/0009_recall.sql";
import alerts from "./workspace/0010_alerts.sql";
import statistics from "./workspace/0011_statistics.sql";
import forks from "./workspace/0012_forks.sql";
import estimates from "./workspace/0013_estimates.sql";
import pipeline from "./workspace/0014_pipeline.sql";
import reverts from "./workspace/0015_reverts.sql";
import pages from "./workspace/0016_pages.sql";
import tests from "./workspace/0017_tests.sql";
import candidates from "./workspace/0018_candidates.sql";
import changes from "./workspace/0019_changes.sql";
import attachments from "./workspace/0020_attachments.sql";
import ephemeral from "./workspace/0021_ephemeral.sql";
import people from "./workspace/0022_people.sql";
import issues from "./workspace/0023_issues.sql";

// A released migration is never edited or removed: add another.
export const WORKSPACE_MIGRATIONS: readonly Migration[] = [
  { name: "0001_core", sql: core },
  { name: "0002_fleet", sql: fleet },
  { name: "0003_stacks", sql: stacks },
  { name: "0004_leads", sql: leads },
  { name: "0005_batches", sql: batches },
  { name: "0006_checklists", sql: checklists },
  { name: "0007_progress", sql: progress },
  { name: "0008_memory", sql: memory },
  { name: "0009_recall", sql: recall },
  { name: "0010_alerts", sql: alerts },
  { name: "0011_statistics", sql: statistics },
  { name: "0012_forks", sql: forks },
  { name: "0013_estimates", sql: estimates },
  { name: "0014_pipeline", sql: pipeline },
  { name: "0015_reverts", sql: reverts },
  { name: "0016_pages", sql: pages },
  { name: "0017_tests", sql: tests },
  { name: "0018_candidates", sql: candidates },
  { name: "0019_changes", sql: changes },
  { name: "0020_attachments", sql: attachments },
  { name: "0021_ephemeral", sql: ephemeral },
  { name: "0022_people", sql: people },
  { name: "0023_issues", sql: issues },
];

export const TRANSCRIPT_MIGRATIONS: readonly Migration[] = [{ name: "0001_chunks", sql: chunks }];

export const DIRECTORY_MIGRATIONS: readonly Migration[] = [
  { name: "0001_workspaces", sql: workspaces },
];
