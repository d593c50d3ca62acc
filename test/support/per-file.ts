const endings: (() => Promise<unknown>)[] = [];

/** Something slow to start, which the tests of one file share. It starts when it is first asked for. */
export function perFile<Thing>(
  start: () => Promise<Thing>,
  end: (thing: Thing) => Promise<unknown>,
) {
  let started: Promise<Thing> | undefined;
  return () => {
    if (started) return started;
    const thing = (started = start());
    endings.push(async () => {
      started = undefined;
      await end(await thing);
    });
    return thing;
  };
}

export async function endSharedThings(): Promise<void> {
  await Promise.all(endings.splice(0).map((end) => end()));
}
