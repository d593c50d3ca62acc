import * as z from "zod";
import { listOf, Message, Name, TaskRef, text } from "../fields.ts";
import { operation } from "../operation.ts";
import { OBSERVERS, OPERATORS } from "../roles.ts";
import { Task } from "../views/tasks.ts";

const PieceNumbers = listOf(z.number().int().min(1));

const Piece = z.object({
  number: z.number(),
  name: z.string(),
  prompt: z.string(),
  needs: z.array(z.number()),
  after_deploy: z.boolean(),
  task: z.string().nullable(),
});
const Plan = z.object({
  state: z.enum(["planning", "waiting", "approved"]),
  summary: z.string().nullable(),
  plan: z.string().nullable(),
  pieces: z.array(Piece),
});

export const submitPlan = operation({
  name: "submit_plan",
  summary: "Hand in your plan. Split it into pieces only where each can merge by itself.",
  roles: ["planner"],
  effect: "write",
  input: z.strictObject({
    summary: text(500),
    plan: text(24_000),
    pieces: listOf(
      z.strictObject({
        name: Name,
        prompt: Message,
        needs: PieceNumbers.optional().describe("Pieces, counted from 1, that must merge first"),
        after_deploy: z.boolean().optional().describe("They must be deployed too"),
      }),
    )
      .max(50)
      .optional(),
  }),
  output: z.object({ next: z.string() }),
});

export const getPlan = operation({
  name: "get_plan",
  summary: "Read a task's plan, if it has a plan step.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ task: TaskRef }),
  output: z.object({ plan: Plan.nullable() }),
});

export const approvePlan = operation({
  name: "approve_plan",
  summary:
    "Start the work of a plan that waits. `message` changes its scope. To reject it, `drop`.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ task: TaskRef, message: Message.optional() }),
  output: z.object({ task: Task }),
});

export const planPieces = operation({
  name: "plan_pieces",
  summary: "List a plan's pieces, or join or remove some that have not started, by number.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({
    task: TaskRef,
    merge: PieceNumbers.min(2).optional(),
    drop: PieceNumbers.optional(),
  }),
  output: z.object({ pieces: z.array(Piece) }),
});
