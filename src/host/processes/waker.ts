/** Lets one loop sleep until there is news, time is up, or the signal aborts. */
export function createWaker(signal: AbortSignal) {
  let sleeper: (() => void) | undefined;
  return {
    wake: (): void => sleeper?.(),
    wait(ms?: number): Promise<void> {
      if (signal.aborted) return Promise.resolve();
      return new Promise((resolve) => {
        const finish = () => {
          clearTimeout(timer);
          signal.removeEventListener("abort", finish);
          sleeper = undefined;
          resolve();
        };
        const timer = ms === undefined ? undefined : setTimeout(finish, ms);
        signal.addEventListener("abort", finish);
        sleeper = finish;
      });
    },
  };
}
