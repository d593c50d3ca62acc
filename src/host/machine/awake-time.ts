/** The most that one sleep can take from a limit. */
const STEP_MS = 250;

export interface AwakeTimer {
  /** Gives it all of its time again, even after it has fired. */
  restart(): void;
  cancel(): void;
}

/**
 * A `setTimeout` for limits. Node's clock runs on while a Mac sleeps or a process is stopped, so
 * this reads no clock: it counts short steps, and a step counts the same however late it ends.
 */
export function afterAwake(ms: number, action: () => void, { ref = true } = {}): AwakeTimer {
  let leftMs = ms;
  let step: NodeJS.Timeout | undefined;

  function takeStep(): void {
    const stepMs = Math.min(leftMs, STEP_MS);
    leftMs -= stepMs;
    step = setTimeout(() => {
      step = undefined;
      if (leftMs > 0) takeStep();
      else action();
    }, stepMs);
    if (!ref) step.unref();
  }

  takeStep();
  return {
    restart() {
      leftMs = ms;
      if (!step) takeStep();
    },
    cancel() {
      clearTimeout(step);
      step = undefined;
    },
  };
}

export function waitAwake(ms: number): Promise<void> {
  return new Promise((resolve) => void afterAwake(ms, resolve));
}
