import { subscribe } from "../../client/changes.ts";
import { Unreachable } from "../../client/index.ts";
import { dim } from "../terminal/style.ts";
import { type Credentials, requireCredentials } from "./credentials.ts";

export interface FollowOptions {
  readonly credentials?: Credentials;
  readonly signal?: AbortSignal;
}

export const STOP = Symbol("stop");

/**
 * Runs `step` now and after every change in the workspace, until it returns `STOP`. Changes that
 * arrive during a step cause one more, and a lost connection is waited out. A step is given a way
 * to ask for another, for changes that are not the workspace's.
 */
export async function follow(
  step: (again: () => void) => Promise<typeof STOP | undefined>,
  { credentials = requireCredentials(), signal }: FollowOptions = {},
): Promise<void> {
  const { WebSocket } = await import("ws");
  const headers = { authorization: `Bearer ${credentials.token}` };
  let changed = deferred();
  const again = () => changed.resolve();

  const unsubscribe = subscribe(credentials, {
    connect: (url) => new WebSocket(url, { headers }),
    onOpen: again,
    onChange: again,
    // The next call says why, if the cause is a revoked token.
    onLost: again,
  });
  signal?.addEventListener("abort", again);

  let state: "new" | "connected" | "lost" = "new";
  try {
    for (;;) {
      await changed.promise;
      changed = deferred();
      if (signal?.aborted) return;
      try {
        if ((await step(again)) === STOP) return;
        state = "connected";
      } catch (error) {
        if (!(error instanceof Unreachable) || state === "new") throw error;
        if (state === "connected") console.error(dim("The server is away. Waiting for it…"));
        state = "lost";
      }
    }
  } finally {
    unsubscribe();
  }
}

function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => undefined;
  const promise = new Promise<void>((settle) => (resolve = settle));
  return { promise, resolve };
}
