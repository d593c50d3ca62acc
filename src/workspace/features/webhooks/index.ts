import { createWebhook } from "../../../contract/operations/projects.ts";
import { projectTarget } from "../../core/projects/index.ts";
import { lookAgain } from "../../core/remote/index.ts";
import { cell, handler, type Tx } from "../../kernel/index.ts";

/** By project. The secret is derived from its salt, so the secret itself is never stored. */
const salts = cell<Record<string, string>>("webhook_salts", {});

function secretOf(tx: Tx, project: string): string | undefined {
  const salt = Object.hasOwn(salts.get(tx), project) ? salts.get(tx)[project] : undefined;
  return salt && tx.ports.derive(`webhook ${project} ${salt}`);
}

/** A webhook is only a doorbell: nothing in its body is believed. Says whether it was signed. */
export function ringWebhook(
  tx: Tx,
  project: string,
  isSignedWith: (secret: string) => boolean,
): boolean {
  const secret = secretOf(tx, project);
  if (secret === undefined || !isSignedWith(secret)) return false;
  lookAgain(tx, project);
  return true;
}

const create = handler(createWebhook, {
  target: projectTarget,
  run(tx, { id }) {
    salts.set(tx, { ...salts.get(tx), [id]: tx.newId() });
    return {
      path: `/v1/workspaces/${tx.ports.workspace}/webhooks/${id}`,
      secret: secretOf(tx, id) ?? "",
    };
  },
});

export const webhookHandlers = [create];
