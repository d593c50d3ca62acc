import * as z from "zod";
import { Glob, InnerGlob, line, listOf, Model, Name, text } from "../fields.ts";
import { Hold } from "../holds.ts";
import { BranchRules, Forge, MergeMethod } from "../jobs/index.ts";
import { LIMITS } from "../limits.ts";
import { defaultsOf, schemaOf, setting } from "../setting.ts";

const Command = text(LIMITS.command_chars);
const Minutes = z.number().min(0.01).max(10_080);

const Variable = line(100)
  .regex(/^[A-Za-z_]\w*\*?$/, "must be a variable's name, not its value")
  .refine((name) => !name.startsWith("SLUICE_"), "must not be one of Sluice's own variables");
const Host = line(260).regex(
  /^(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?$/,
  "must be a host, such as example.com, *.example.com or localhost:5432, with no scheme or path",
);

const TokenVariable = line(100).regex(/^[A-Za-z_]\w*$/, "must be a variable's name, not a token");

export const Tier = z.enum(["production", "fast"]);

export const ForgeInput = z
  .strictObject({
    kind: Forge.shape.kind,
    url: z
      .url({ protocol: /^https?$/ })
      .max(LIMITS.path_chars)
      .optional(),
    repo: line(200)
      .regex(/^[\w.-]+(\/[\w.-]+)+$/, "must be owner/name")
      .optional(),
    token_env: TokenVariable.optional(),
  })
  .refine(({ kind, repo = "" }) => kind === "gitlab" || repo.split("/").length <= 2, {
    path: ["repo"],
    message: "must be owner/name: only GitLab has subgroups",
  });

type Section =
  "Repository" | "Sandbox" | "Gates" | "The forge's CI" | "Team" | "Issues" | "Agents" | "Times";

/** What the owner may change. Gate policy lives here, never in the commit being judged. */
export const PROJECT_SETTINGS = {
  checkout: setting(line(LIMITS.path_chars).nullable(), {
    default: null,
    section: "Repository",
    label: "Your own clone",
    help: "Ignored files and git's configuration come from it",
  }),
  install: setting(Command.nullable(), {
    default: null,
    section: "Repository",
    label: "Install command",
    help: "Shell command that installs packages. It sees only its inputs, and runs once for each content of them",
  }),
  install_inputs: setting(listOf(InnerGlob).min(1, "must name at least one file").nullable(), {
    default: null,
    section: "Repository",
    label: "Files that the install reads",
    help: "Globs, which take the place of the usual manifests and lockfiles",
    placeholder: "The usual ones",
  }),
  setup: setting(Command.nullable(), {
    default: null,
    section: "Repository",
    label: "Setup command",
    help: "Shell command that prepares each fresh checkout, after the install",
  }),
  preview: setting(Command.nullable(), {
    default: null,
    section: "Repository",
    label: "Preview command",
    help: "Shell command that serves the app on `$PORT`, so that you can try a task",
  }),
  check: setting(Command.nullable(), {
    default: null,
    section: "Repository",
    label: "Check command",
    help: "Shell command that must pass before a merge",
  }),
  reports: setting(listOf(InnerGlob), {
    default: [],
    section: "Repository",
    label: "JUnit files that the check writes",
    help: "Not needed for node:test, Vitest, Jest, Mocha, pytest, Go or Cargo",
    placeholder: "**/surefire-reports/*.xml",
  }),
  forge: setting(ForgeInput.nullable(), {
    default: null,
    section: "Repository",
    label: "Pull requests on",
    help: "With no forge, tasks merge by plain git",
  }),
  copy: setting(listOf(Glob), {
    default: [],
    section: "Repository",
    label: "Ignored files to copy in",
    help: "Each checkout gets them from your own clone",
    placeholder: ".env",
  }),
  env: setting(listOf(Variable), {
    default: [],
    section: "Sandbox",
    label: "Variables for agents, setup and checks",
    help: "Names of the host's variables to pass on. Only a person can set this",
    placeholder: "DATABASE_URL",
  }),
  install_env: setting(listOf(Variable), {
    default: [],
    section: "Sandbox",
    label: "Variables for the install alone",
    help: "Names of the host's variables, such as a registry's token. Only a person can set this",
    placeholder: "NPM_TOKEN",
  }),
  network: setting(listOf(Host).nullable(), {
    default: null,
    section: "Sandbox",
    label: "Hosts that commands may reach",
    help: "Such as `*.example.com`. Agents also reach their model's provider and Sluice",
    placeholder: "Any",
  }),
  merge: setting(z.enum(["manual", "auto"]), {
    default: "manual",
    section: "Gates",
    label: "A task that passes",
    help: "Whether every task is armed to merge by itself",
    choices: { manual: "Waits for my approval", auto: "Merges by itself" },
  }),
  method: setting(MergeMethod, {
    default: "squash",
    section: "Gates",
    label: "Merge method",
    help: "How a task's commits reach the base",
  }),
  tier: setting(Tier, {
    default: "production",
    section: "Gates",
    label: "Tier",
    help: "Which gates a task must pass",
    choices: { production: "Production: every gate", fast: "Fast: no check, no review" },
  }),
  protected: setting(listOf(Glob), {
    default: [],
    section: "Gates",
    label: "More protected files",
    help: "Only the owner may approve a change to these",
    placeholder: "migrations/**",
  }),
  review: setting(z.boolean(), {
    default: true,
    section: "Gates",
    label: "A fresh agent reviews every commit",
    help: "The reviewer can only read, and must approve before a merge",
  }),
  merge_approvals: setting(z.boolean(), {
    default: true,
    section: "Gates",
    label: "Ask me about protected files",
    help: "Guards CI, deploy and hook scripts, and agent instructions",
  }),
  test_changes: setting(z.enum(["owner", "reviewer", "off"]), {
    default: "owner",
    section: "Gates",
    label: "A change that the base's tests fail",
    help: "Who decides when a change edits or drops the tests that would have caught it",
    choices: {
      owner: "Waits for my approval",
      reviewer: "Goes to a reviewer",
      off: "Is not looked for",
    },
  }),
  rerun_flaky: setting(z.boolean(), {
    default: true,
    section: "Gates",
    label: "Run a failure again before blaming anyone",
    help: "For the project's check and the forge's. A test that then passes is listed as flaky",
  }),
  max_candidates: setting(z.number().int().min(1).max(LIMITS.candidates).nullable(), {
    default: null,
    section: "Gates",
    label: "Candidates to test at once",
    help: "The most merge candidates under test. Left empty: as many as idle machines allow, but one on a forge that runs CI",
  }),
  check_messages: setting(z.boolean(), {
    default: true,
    section: "Gates",
    label: "Messages must pass the commit-msg hook",
    help: "Where the repository has such a hook, it judges the message with which a task lands",
  }),
  forbid_attribution: setting(z.boolean(), {
    default: false,
    section: "Gates",
    label: "Refuse commits that credit an AI",
    help: "Fail commits and pull requests that name an AI as an author",
  }),
  repair_base: setting(z.boolean(), {
    default: false,
    section: "Gates",
    label: "Repair a red base without asking",
    help: "Start a task to repair the base when it fails its own check",
  }),
  required_checks: setting(listOf(line(300)), {
    default: [],
    section: "The forge's CI",
    label: "The forge's checks that must report",
    help: "A merge waits for each of these",
  }),
  settle_seconds: setting(z.number().min(0).max(3_600), {
    default: 120,
    section: "The forge's CI",
    label: "Quiet time, in seconds",
    help: "How long to wait for new checks when none is required",
  }),
  ci_on_landing_branch: setting(z.boolean(), {
    default: false,
    section: "The forge's CI",
    label: "CI runs on landing branches",
    help: "A merge waits for the forge's checks on its `sluice/land/*` branch",
  }),

  approvers: setting(z.enum(["maintainers", "requester", "others"]), {
    default: "maintainers",
    section: "Team",
    label: "Who approves a merge",
    help: "If it must be someone who did not ask for it, nothing merges by itself, even at night",
    choices: {
      maintainers: "An owner or a maintainer",
      requester: "Also a member, for their own task",
      others: "An owner or a maintainer who did not ask for it",
    },
  }),
  issue_label: setting(
    line(100)
      .regex(/^[^,]+$/, "must be one label, with no comma")
      .nullable(),
    {
      default: null,
      section: "Issues",
      label: "Label that starts a task",
      help: "An issue becomes a task when someone who is trusted gives it this label",
      placeholder: "None",
    },
  ),
  linear_team: setting(
    line(20)
      .regex(/^[A-Z\d]+$/, "must be a team's key in capitals, such as ENG")
      .nullable(),
    {
      default: null,
      section: "Issues",
      label: "Linear team",
      help: "Its key, such as `ENG`. With none, issues come from the forge",
      placeholder: "None",
    },
  ),
  linear_token_env: setting(TokenVariable, {
    default: "LINEAR_API_KEY",
    section: "Issues",
    label: "Variable with Linear's key",
    help: "Its name on the host, never the key itself",
  }),
  model: setting(Model.nullable(), {
    default: null,
    section: "Agents",
    label: "Agent",
    help: "`profile` or `profile/model`, or one for each of plan, implement, review and scope",
    placeholder: "claude, or plan=claude, review=codex",
    control: "model",
  }),
  runs_on: setting(Name.nullable(), {
    default: null,
    section: "Agents",
    label: "Machine or label",
    help: "A machine's name or label, `mac` or `any`",
    placeholder: "Any",
  }),
  checkpoints: setting(z.boolean(), {
    default: true,
    section: "Agents",
    label: "Push unfinished work once a second or an ephemeral machine is linked",
    help: "Lets another machine take a task over. On a public remote, that work is public",
  }),
  has_e2e: setting(z.boolean(), {
    default: false,
    section: "Agents",
    label: "The project has end-to-end tests",
    help: "Auto-loop adds an [E2E] item after each user-visible one",
  }),
  finalization_prompt: setting(text(LIMITS.message_chars).nullable(), {
    default: null,
    section: "Agents",
    label: "Last step of an auto-loop",
    help: "Auto-loop adds a [FINAL] item with these instructions",
    control: "paragraph",
  }),
  launch_timeout_minutes: setting(Minutes, {
    default: 240,
    section: "Times",
    label: "Longest turn, in minutes",
    help: "An agent's turn is ended after this long",
  }),
  stall_minutes: setting(Minutes, {
    default: 30,
    section: "Times",
    label: "Longest silence, in minutes",
    help: "A turn with no output for this long has stalled",
  }),
  setup_timeout_minutes: setting(Minutes, {
    default: 20,
    section: "Times",
    label: "Longest setup, in minutes",
    help: "The install and the setup are each ended after this long",
  }),
  check_timeout_minutes: setting(Minutes, {
    default: 60,
    section: "Times",
    label: "Longest check, in minutes",
    help: "The check command is ended after this long",
  }),
  move_after_minutes: setting(Minutes.nullable(), {
    default: null,
    section: "Times",
    label: "Wait for a lost machine, in minutes",
    help: "Move work off a machine that is silent so long",
    placeholder: "Until it is back",
  }),
  watch_seconds: setting(z.number().min(0.1).max(3_600), {
    default: 15,
    section: "Times",
    label: "Time between looks, in seconds",
    help: "How often a host looks at the remote for changes",
  }),
} satisfies Record<string, { section: Section }>;

export const ProjectPolicy = schemaOf(PROJECT_SETTINGS);
export type ProjectPolicy = z.infer<typeof ProjectPolicy>;
export const DEFAULT_POLICY: ProjectPolicy = defaultsOf(PROJECT_SETTINGS);

export const Project = z.object({
  id: z.string(),
  name: z.string(),
  repo: z.string(),
  /** The machine whose paths `repo` and `checkout` are. */
  machine: z.string().nullable(),
  /** Null until a host has found it. */
  base: z.string().nullable(),
  is_verified: z.boolean(),
  protection: z.enum(["cooperative", "isolated", "enforced"]),
  rules: BranchRules.nullable(),
  holds: z.array(Hold),
  ...ProjectPolicy.shape,
});
export type Project = z.infer<typeof Project>;
