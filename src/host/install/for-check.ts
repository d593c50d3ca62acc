import { join } from "node:path";
import type { Commit } from "../../contract/jobs/index.ts";
import { isInside } from "../disk/files.ts";
import { lookAt } from "../disk/inside.ts";
import { saveProvisions } from "../environment/provisions.ts";
import type { Checkout } from "../git/checkout.ts";
import type { Mirror } from "../git/mirror.ts";
import type { StepResult } from "../jobs/prepare.ts";
import { readInputs } from "./inputs.ts";
import { entryNameOf, obtainInstalled } from "./obtain.ts";
import { copyMissing, relocate } from "./place.ts";
import { type InstallTerms, trustDownloads } from "./run.ts";

/** Gives a check's fresh checkout the packages of its commit, and names their entry in the store. */
export async function installForCheck(
  mirror: Mirror,
  { folder, environment }: Checkout,
  terms: InstallTerms,
  { commit, base }: { commit: Commit; base: Commit },
): Promise<{ name: string; failure?: StepResult }> {
  const { paths, sandbox } = mirror.context;
  const inputs = await readInputs(mirror, terms, commit.sha);
  const name = entryNameOf(inputs);
  saveProvisions(paths, environment.name, { uses: [name] });
  const obtained = await obtainInstalled(mirror, terms, inputs);
  if (obtained.failure) return { name, failure: obtained.failure };
  if (commit.sha === base.sha && base.branch === mirror.repository.trunk)
    trustDownloads(mirror, name);

  const { installed } = obtained;
  const files = join(paths.store, name, "files");
  // With the whole checkout as its upper layer, even `rm -rf node_modules` works as on a plain disk.
  const isMounted = sandbox.hasOverlays && installed.outputs.some(({ isLarge }) => isLarge);
  const copied: string[] = [];
  if (!isMounted)
    for (const { path } of installed.outputs)
      copied.push(...(await copyMissing(files, folder, path)));
  const isOurs = (path: string) =>
    isMounted ? !lookAt(join(folder, path)) : copied.some((each) => isInside(each, path));
  relocate(paths, installed, { files, folder }, (path) =>
    isOurs(path) ? { root: folder, path } : undefined,
  );
  saveProvisions(paths, environment.name, {
    uses: [name],
    packages: isMounted ? [{ path: "", lower: files, upper: folder }] : [],
    installed_in: installed.folder,
  });
  return { name };
}
