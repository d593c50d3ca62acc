import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const IS_GITEAS_OWN_PUSH = '[ "$GITEA_INTERNAL_PUSH" = true ]';

/** When each of Gitea's hooks would start only to return. `update` guards nothing but `refs/pull`. */
const HAS_NOTHING_TO_DO = {
  "pre-receive": IS_GITEAS_OWN_PUSH,
  update: `${IS_GITEAS_OWN_PUSH} || [ "\${1#refs/pull/}" = "$1" ]`,
  "post-receive": IS_GITEAS_OWN_PUSH,
};

/**
 * Every hook starts the whole of Gitea again, which is most of what a push costs. These hand over to
 * the repository's own hooks only when those have work, and spare them the garbage collector.
 */
export function writeThriftyHooks(folder: string): void {
  mkdirSync(folder);
  for (const [name, isIdle] of Object.entries(HAS_NOTHING_TO_DO)) {
    const script = `#!/bin/sh\n${isIdle} || GOGC=off exec hooks/${name} "$@"\n`;
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }
}
