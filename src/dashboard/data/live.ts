import { useEffect, useState } from "react";
import { subscribe } from "../../client/changes.ts";
import { refresh } from "./queries.ts";
import { signedIn, withPageKey } from "./signed-in.ts";

const BETWEEN_REFRESHES_MS = 100;

/** A tab left open in the background should cost the server nothing. */
async function untilVisible(): Promise<void> {
  while (document.hidden) {
    await new Promise((resolve) =>
      document.addEventListener("visibilitychange", resolve, { once: true }),
    );
  }
}

/** The first change is read at once. Those that come meanwhile are read together, afterwards. */
function coalescedRefresh(): (topics: readonly string[]) => void {
  let waiting = new Set<string>();
  let isBusy = false;

  async function drain(): Promise<void> {
    isBusy = true;
    while (waiting.size > 0) {
      await untilVisible();
      const topics = waiting;
      waiting = new Set();
      await refresh(topics);
      if (waiting.size > 0)
        await new Promise((resolve) => setTimeout(resolve, BETWEEN_REFRESHES_MS));
    }
    isBusy = false;
  }

  return (topics) => {
    for (const topic of topics) waiting.add(topic);
    if (!isBusy) void drain();
  };
}

/** Keeps every query live. Returns whether the connection is down. */
export function useLiveUpdates(): boolean {
  const [isLost, setIsLost] = useState(false);
  useEffect(
    () =>
      subscribe(signedIn().client.options, {
        connect: (url) => new WebSocket(withPageKey(url)),
        onChange: coalescedRefresh(),
        onOpen() {
          setIsLost(false);
          void refresh();
        },
        onLost() {
          setIsLost(true);
          // A socket cannot say why it was refused. A call can: the token may have been revoked.
          void refresh(new Set(["connection"]));
        },
      }),
    [],
  );
  return isLost;
}
