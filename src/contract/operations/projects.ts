import * as z from "zod";
import { Done, line, Name, Nothing, ProjectRef, Reference } from "../fields.ts";
import { Branch } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, DIRECTORS, OBSERVERS } from "../roles.ts";
import { Project, ProjectPolicy, Tier } from "../views/projects.ts";

const Repo = line(LIMITS.path_chars)
  .regex(
    /^(\/|(https?|ssh|git|file):\/\/[^-]|[\w.][\w.-]*(@\w[\w.-]*)?:[^:-])/,
    "must be a URL or an absolute path",
  )
  .describe("Where merges land: a URL, or a path, which pins the project to its machine");

const HomeMachine = Reference.optional().describe("The machine whose paths these are");

export const addProject = operation({
  name: "add_project",
  summary: "Add a repository. A host then verifies it; a problem shows in the project's holds.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({
    name: Name.refine((name) => !name.includes("/"), "must not contain a slash"),
    repo: Repo,
    machine: HomeMachine,
    base: Branch.optional(),
    ...ProjectPolicy.partial().shape,
  }),
  output: z.object({ project: Project }),
});

export const updateProject = operation({
  name: "update_project",
  summary: "Change a project's base, commands or gate policy. Null clears a value.",
  roles: ["owner", "trusted_client"],
  rights: { pass_variables: ["owner"] },
  effect: "write",
  input: z.strictObject({
    project: ProjectRef,
    repo: Repo.optional(),
    machine: HomeMachine,
    base: Branch.optional(),
    ...ProjectPolicy.partial().shape,
  }),
  output: z.object({ project: Project }),
});

export const getProject = operation({
  name: "get_project",
  summary: "Show one project, its policy and what holds it.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ project: ProjectRef }),
  output: z.object({ project: Project }),
});

export const listProjects = operation({
  name: "list_projects",
  summary: "List the projects that tasks can be started in.",
  roles: [...OBSERVERS, ...CLIENT_ROLES],
  effect: "read",
  input: Nothing,
  output: z.object({ projects: z.array(Project) }),
});

export const removeProject = operation({
  name: "remove_project",
  summary: "Forget a project that has no open task. Its repository and history are untouched.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ project: ProjectRef }),
  output: Done,
});

export const projectTier = operation({
  name: "project_tier",
  summary:
    "Read the projects' tiers, or set one when the owner says so. `fast` skips CI and review.",
  roles: DIRECTORS,
  rights: { act_unasked: ["owner"] },
  effect: "write",
  input: z.strictObject({ project: ProjectRef.optional(), tier: Tier.optional() }),
  output: z.object({
    tiers: z.array(z.object({ project: z.string(), tier: Tier })),
    /** Set when a lead asked for `fast`, which waits for the owner's approval. */
    ask: z.string().optional(),
  }),
});

export const createWebhook = operation({
  name: "create_webhook",
  summary: "Make the address and secret of a project's forge webhook, replacing any earlier one.",
  roles: ["owner"],
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: z.strictObject({ project: ProjectRef }),
  output: z.object({ path: z.string(), secret: z.string() }),
});
