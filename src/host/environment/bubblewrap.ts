import { removeLinksOnTheWay } from "../disk/inside.ts";
import { type Confiner, type Entry, findBacking } from "./view.ts";

const ALWAYS = "--unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

/** Linux: a mount for each entry, in namespaces where no other process can be seen. */
export function createBubblewrap(program: string): Confiner {
  return {
    wrap(view) {
      for (const entry of view.entries) {
        // Bubblewrap makes each mount point, and would follow a link that an earlier command left.
        const backing = findBacking(view, entry);
        if (backing) removeLinksOnTheWay(backing.root, backing.path);
      }
      const sealed = view.entries.filter((entry) => entry.kind === "hide" && entry.isSealed);
      return [
        program,
        ...ALWAYS.split(" "),
        ...(view.isOffline ? ["--unshare-net"] : []),
        ...view.entries.flatMap(mountOf),
        ...sealed.flatMap(({ at }) => ["--remount-ro", at]),
        "--chdir",
        view.cwd,
        "--",
      ];
    },
    locate: (_, at) => at,
  };
}

function mountOf(entry: Entry): string[] {
  switch (entry.kind) {
    case "hide":
      return ["--tmpfs", entry.at];
    case "read":
      return ["--ro-bind-try", entry.source, entry.at];
    case "write":
      return ["--bind", entry.source, entry.at];
    case "link":
      return ["--symlink", entry.source, entry.at];
    case "overlay": {
      const { lowers, upper, at } = entry;
      const top = upper ? ["--overlay", upper.folder, upper.work] : ["--tmp-overlay"];
      return [...lowers.flatMap((lower) => ["--overlay-src", lower]), ...top, at];
    }
  }
}
