import * as z from "zod";
import { Done, line, listOf, Name, ProjectRef, Reference, rawText, SeenCommit } from "../fields.ts";
import { Pending } from "../holds.ts";
import { operation } from "../operation.ts";
import { MERGERS, OBSERVERS, OPERATORS } from "../roles.ts";
import { Task } from "../views/tasks.ts";

const Card = z.object({
  id: z.string(),
  title: z.string(),
  body: z.string(),
  parent: z.string().nullable(),
  /** The number of the forge's issue. */
  issue: z.number().nullable(),
  /** The issue as its tracker writes it, such as `#12` or `ENG-12`. */
  reference: z.string().nullable(),
  state: z.enum(["open", "running", "done"]),
  task: z.string().nullable(),
});
const Stack = z.object({
  /** Null for `plan_only`. */
  id: z.string().nullable(),
  project: z.string(),
  state: z.enum(["planned", "running", "landing", "ended"]),
  /** Parents come before their children. */
  items: z.array(
    z.object({
      card: z.string(),
      title: z.string(),
      parent: z.string().nullable(),
      depth: z.number(),
      task: Task.nullable(),
    }),
  ),
  merged: z.number(),
});

export const addCard = operation({
  name: "add_card",
  summary: "Add a card to a project's backlog. A card with a parent is stacked on it.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({
    project: ProjectRef,
    title: Name,
    body: rawText(16_000).optional(),
    parent: Reference.optional().describe("A card's id or title"),
  }),
  output: z.object({ card: Card }),
});

export const updateCard = operation({
  name: "update_card",
  summary: "Edit a card that has not started.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({
    card: Reference,
    title: Name.optional(),
    body: rawText(16_000).optional(),
    parent: Reference.nullable().optional(),
  }),
  output: z.object({ card: Card }),
});

export const removeCard = operation({
  name: "remove_card",
  summary: "Take a card that is not running off the board.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "destructive",
  input: z.strictObject({ card: Reference }),
  output: Done,
});

export const listCards = operation({
  name: "list_cards",
  summary: "Show a project's board, and the ids of its stacks.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ project: ProjectRef }),
  output: z.object({ cards: z.array(Card), stacks: z.array(z.string()) }),
});

export const importCards = operation({
  name: "import_cards",
  summary: "Add the tracker's open issues with a label as cards. None is ever imported twice.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ project: ProjectRef, label: line(200) }),
  output: z.union([z.object({ cards: z.array(Card) }), Pending]),
});

export const stack = operation({
  name: "stack",
  summary: "Make each open card of a board a task; a child builds on its parent's branch.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({
    target: ProjectRef,
    plan_only: z.boolean().optional().describe("Only show the tree"),
  }),
  output: z.object({ stack: Stack }),
});

export const stackStatus = operation({
  name: "stack_status",
  summary: "Show a stack's items, pull requests and progress.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ id: Reference }),
  output: z.object({ stack: Stack }),
});

export const land = operation({
  name: "land",
  summary: "Merge a stack whose items all pass, from the bottom, judging each again on its turn.",
  roles: MERGERS,
  pausedFor: "everyone",
  effect: "write",
  input: z.strictObject({
    id: Reference,
    shas: listOf(SeenCommit.unwrap())
      .optional()
      .describe("The commits that you looked at. If an item has moved on, the call is refused"),
  }),
  output: z.object({ stack: Stack }),
});
