import { callDirectory } from "../../client/index.ts";
import { httpFetch } from "../../io/http.ts";
import { findStoredCredentials, rememberWorkspace, switchTo } from "../connection/credentials.ts";
import {
  checkWorkspaces,
  type Damage,
  damageError,
  findBrokenFiles,
  setAside,
  setAsideLesserDamage,
} from "./damage.ts";
import { createWorkspace } from "./owner.ts";

interface Running {
  readonly url: string;
  readonly secret: string;
  stop(): Promise<void>;
}

async function beginAgain({ url, secret }: Running, name: string): Promise<void> {
  await callDirectory({ url, token: secret, fetch: httpFetch }, "delete_workspace", { name });
  const owner = await createWorkspace(url, secret, name);
  const current = findStoredCredentials();
  if (current?.url === url && current.workspace === name) switchTo(owner);
  else rememberWorkspace(owner);
  console.error(`The workspace ${name} begins again, empty.`);
}

/** Runs `use`, and stops the server if that fails. */
async function orStop<Result>(server: Running, use: () => Promise<Result>): Promise<Result> {
  try {
    return await use();
  } catch (error) {
    await server.stop();
    throw error;
  }
}

/**
 * Starts the server only on sound workspaces. A damaged one is refused or, where the user has said
 * so, set aside and begun again.
 */
export async function startSoundServer<Server extends Running>(
  start: () => Promise<Server>,
  replacesDamaged: boolean,
): Promise<Server> {
  function clearAway(damage: readonly Damage[]): void {
    if (damage.length > 0 && !replacesDamaged) throw damageError(damage);
    for (const each of damage) setAside(each);
  }

  const broken = findBrokenFiles();
  clearAway(broken);
  setAsideLesserDamage();
  const first = await start();
  const damaged = await orStop(first, () => checkWorkspaces(first.url, first.secret));
  if (damaged.length === 0) return first;

  await first.stop();
  clearAway(damaged.filter(({ file }) => !broken.some((moved) => moved.file === file)));
  const second = await start();
  await orStop(second, async () => {
    for (const { workspace } of damaged) await beginAgain(second, workspace);
  });
  return second;
}
