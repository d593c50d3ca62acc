import { follow, STOP } from "../connection/follow.ts";
import { noteShown, type Shown } from "../shown-commits.ts";
import { liveView } from "../terminal/live.ts";
import { printJson, show, wantsJson } from "../terminal/output.ts";

export interface LiveReport<Value> {
  readonly read: () => Promise<Value>;
  readonly render: (value: Value) => string;
  /** The commits that it shows. A live view may have nobody before it, so there they do not count as seen. */
  readonly shown?: (value: Value) => readonly Shown[];
  readonly isFinal?: (value: Value) => boolean;
  /** When the report will change with no event to say so. */
  readonly staleInMs?: (value: Value) => number | undefined;
}

/** Shows a report once or, when watching, again after every change. */
export async function report<Value>(
  isWatching: boolean | undefined,
  { read, render, shown, isFinal, staleInMs }: LiveReport<Value>,
): Promise<void> {
  if (!isWatching) {
    const value = await read();
    show(value, render);
    return noteShown(shown?.(value) ?? []);
  }

  const view = liveView();
  let timer: NodeJS.Timeout | undefined;
  await follow(async (again) => {
    const value = await read();
    if (wantsJson()) printJson(value);
    else view.update(render(value));

    clearTimeout(timer);
    if (isFinal?.(value)) return STOP;
    const waitMs = staleInMs?.(value);
    if (waitMs !== undefined) timer = setTimeout(again, waitMs);
    return undefined;
  });
}
