/** The longest that a call waits is the time in which this many others arrive. */
const MOST_GATHERED = 32;

/**
 * Gives a function that holds its callers for as long as more keep arriving, and then lets them all
 * go in one turn. Their writes share one commit to the disk, which each reply still waits for.
 */
export function createGathering(): () => Promise<void> {
  let waiting = 0;
  let gathered: Promise<void> | undefined;

  async function waitForLull(): Promise<void> {
    for (let seen = 0; waiting > seen && waiting < MOST_GATHERED; ) {
      seen = waiting;
      await scheduler.wait(0);
    }
    waiting = 0;
    gathered = undefined;
  }

  return () => {
    waiting += 1;
    return (gathered ??= waitForLull());
  };
}
