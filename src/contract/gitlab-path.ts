const WEB_ADDRESS = /^(https?:\/\/)(?:[^/@]*@)?([^/]+)\/(.+?)(?:\.git)?\/?$/;
const SSH_ADDRESS =
  /^(?:ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?)(.+?)(?:\.git)?\/?$/;

export interface Remote {
  readonly origin?: string;
  readonly sshHost?: string;
  /** The project with all of its groups, such as `acme/web/shop`. */
  readonly path?: string;
}

/**
 * Groups nest to any depth, so a remote does not show where a GitLab that is served under a path
 * ends. Only `url`, that GitLab's own address, does.
 */
export function parseGitLabRemote(address: string, url?: string): Remote {
  const [, scheme, host, whole] = WEB_ADDRESS.exec(address) ?? [];
  if (whole === undefined) {
    const [, named, short, path] = SSH_ADDRESS.exec(address) ?? [];
    return { sshHost: named ?? short, path };
  }
  const root = url?.replace(/^https?:\/\/[^/]+\/?|\/?(api\/v4)?\/*$/g, "");
  const path = root && whole.startsWith(`${root}/`) ? whole.slice(root.length + 1) : whole;
  return { origin: `${scheme}${host}`, path };
}
