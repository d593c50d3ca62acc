import * as z from "zod";
import * as commands from "./commands.ts";
import { DiffResult, DiffSpec } from "./diff.ts";
import * as forge from "./forge.ts";
import * as git from "./git.ts";
import * as issues from "./issues.ts";
import * as landing from "./landing.ts";
import { LaunchResult, LaunchSpec } from "./launch.ts";
import { ReadPacketsResult, ReadPacketsSpec } from "./packets.ts";
import * as worktree from "./worktree.ts";

export * from "./diff.ts";
export * from "./forge.ts";
export * from "./git.ts";
export * from "./issues.ts";
export * from "./landing.ts";
export * from "./launch.ts";
export * from "./packets.ts";
export * from "./repository.ts";
export * from "./tests.ts";
export * from "./worktree.ts";

export const JobSpec = z.discriminatedUnion("kind", [
  LaunchSpec,
  git.VerifySpec,
  git.PublishSpec,
  git.InspectSpec,
  git.RefreshSpec,
  git.BranchSpec,
  git.CheckSpec,
  git.ProofSpec,
  commands.MessageSpec,
  commands.PreviewSpec,
  git.AuditSpec,
  worktree.CollectSpec,
  worktree.LookSpec,
  worktree.CleanSpec,
  worktree.PushKeptSpec,
  worktree.SweepSpec,
  DiffSpec,
  landing.BuildSpec,
  landing.LandSpec,
  landing.DiscardSpec,
  forge.WatchSpec,
  forge.ForgeSpec,
  issues.TrackerSpec,
  issues.IssueSpec,
  ReadPacketsSpec,
]);
export type JobSpec = z.infer<typeof JobSpec>;

export const JobResult = z.discriminatedUnion("kind", [
  LaunchResult,
  git.VerifyResult,
  git.PublishResult,
  git.InspectResult,
  git.RefreshResult,
  git.BranchResult,
  git.CheckResult,
  git.ProofResult,
  commands.MessageResult,
  commands.PreviewResult,
  git.AuditResult,
  worktree.CollectResult,
  worktree.LookResult,
  worktree.CleanResult,
  worktree.PushKeptResult,
  worktree.SweepResult,
  DiffResult,
  landing.BuildResult,
  landing.LandResult,
  landing.DiscardResult,
  forge.WatchResult,
  forge.ForgeResult,
  issues.TrackerResult,
  issues.IssueResult,
  ReadPacketsResult,
]);
export type JobResult = z.infer<typeof JobResult>;

export type JobKind = JobSpec["kind"];
export type SpecOf<Kind extends JobKind> = Extract<JobSpec, { kind: Kind }>;
export type ResultOf<Kind extends JobKind> = Extract<JobResult, { kind: Kind }>;
