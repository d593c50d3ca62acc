import { basename, delimiter } from "node:path";
import { removeFolder } from "../disk/trees.ts";
import type { HostContext } from "../jobs/context.ts";
import { throughProxy } from "../network/wrap.ts";
import { searchPath } from "../processes/find-program.ts";
import { HostError } from "../wording/host-error.ts";
import { composeView } from "./compose-view.ts";
import { homeVariables } from "./private-home.ts";
import { privateFiles } from "./provisions.ts";
import type { Enclosure, Needs, Site } from "./site.ts";
import { surroundingsOf } from "./surroundings.ts";
import { projectVariables, untrustedVariables } from "./variables.ts";
import { type Confiner, TEMPORARY } from "./view.ts";

/** A folder, with the home, temporary folder, cache and packages that belong to it. */
export interface Environment extends Site {
  enclose(needs: Needs): Enclosure;
  /** Removes all of it, the folder too. */
  dispose(): Promise<void>;
}

export function openEnvironment(
  context: HostContext,
  given: Omit<Site, "name"> & { name?: string },
): Environment {
  const site = { ...given, name: given.name ?? basename(given.folder) };
  return {
    ...site,
    enclose: (needs) => enclose(context, site, needs),
    dispose: () => removeEnvironment(context, site.folder, site.name),
  };
}

export function removeEnvironment(
  { paths }: Pick<HostContext, "paths">,
  folder: string,
  name: string = basename(folder),
): Promise<void> {
  return removeFolder(folder, privateFiles(paths, name).root);
}

function enclose(context: HostContext, site: Site, needs: Needs): Enclosure {
  const { paths, config, sandbox } = context;
  if (sandbox.problem !== null) throw new HostError(sandbox.problem);
  if (sandbox.confiner) return confine(context, site, needs, sandbox.confiner);

  const words = Array.isArray(config.wrapper) ? config.wrapper : [];
  return {
    wrapper: words.map((word) =>
      word
        .replaceAll("{folder}", () => site.folder)
        .replaceAll("{mirror}", () => site.mirror ?? site.folder)
        .replaceAll("{bin}", () => paths.bin),
    ),
    variables: {
      ...projectVariables(site.repository),
      ...untrustedVariables(paths),
      ...needs.variables,
    },
    locate: (at) => at,
  };
}

function confine(context: HostContext, site: Site, needs: Needs, confiner: Confiner): Enclosure {
  const view = composeView(context, site, needs);
  const locate = (at: string) => confiner.locate(view, at);
  const project = projectVariables(site.repository);
  const home = homeVariables(locate(surroundingsOf(context).home), locate(TEMPORARY), view.cwd);
  const enclosure = {
    view,
    locate,
    wrapper: confiner.wrap(view),
    variables: {
      ...project,
      ...untrustedVariables(context.paths),
      ...home,
      ...(project.MAVEN_OPTS && { MAVEN_OPTS: `${project.MAVEN_OPTS} ${home.MAVEN_OPTS ?? ""}` }),
      // A relative entry would let the checkout supply a program that runs before the sandbox does.
      PATH: [context.paths.bin, ...searchPath()].join(delimiter),
      ...needs.variables,
    },
  };
  const allowed = site.repository?.network;
  return shield(
    allowed && needs.hosts
      ? throughProxy(context, enclosure, [...allowed, ...needs.hosts])
      : enclosure,
  );
}

/** With one of these, the checkout could supply code to the programs that start the sandbox. */
const LOADS_CODE = /^((DY)?LD_\w+|GCONV_PATH|LOCPATH|NODE_(OPTIONS|PATH)|OPENSSL_\w+|(BASH_)?ENV)$/;

/** Such variables travel under other names, and get their own back once inside. */
function shield(enclosure: Enclosure): Enclosure {
  const disguise = (name: string) => (LOADS_CODE.test(name) ? `SLUICE_INSIDE_${name}` : name);
  const names = Object.keys(enclosure.variables).filter((name) => LOADS_CODE.test(name));
  if (names.length === 0) return enclosure;
  const restore = names.map(
    (name) => `export ${name}="$${disguise(name)}"; unset ${disguise(name)}; `,
  );
  return {
    ...enclosure,
    wrapper: [...enclosure.wrapper, "/bin/sh", "-c", `${restore.join("")}exec "$@"`, "sh"],
    variables: Object.fromEntries(
      Object.entries(enclosure.variables).map(([name, value]) => [disguise(name), value]),
    ),
  };
}
