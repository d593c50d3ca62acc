import type { Model, ModelRole } from "../../../contract/fields.ts";
import { readSettings, type Tx } from "../../kernel/index.ts";
import type { Project } from "./store.ts";

export function modelFor(model: Model | null | undefined, role: ModelRole): string | null {
  return typeof model === "string" ? model : (model?.[role] ?? null);
}

/** The task's choice, else the project's, else the workspace's. Null is the machine's default. */
export function resolveModel(
  tx: Tx,
  project: Project | undefined,
  chosen: Model | null | undefined,
  role: ModelRole,
): string | null {
  return (
    modelFor(chosen, role) ??
    modelFor(project?.policy.model, role) ??
    modelFor(readSettings(tx).model, role)
  );
}

/** `profile/model`, where the model's own name may hold further slashes. */
export function splitModel(name: string | null): { profile: string | null; model: string | null } {
  const [profile, ...rest] = name?.split("/") ?? [];
  return { profile: profile ?? null, model: rest.join("/") || null };
}
