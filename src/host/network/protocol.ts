/** What one end of a confined command's way out is to do. */
export type Role =
  /** Outside the sandbox. With no socket, it listens on the loopback that the sandbox shares. */
  | { readonly kind: "proxy"; readonly hosts: readonly string[]; readonly socket?: string }
  /** Inside a sandbox that has a loopback of its own. */
  | { readonly kind: "bridge"; readonly hosts: readonly string[]; readonly socket: string };

/** The proxy says this on stderr, once for each host. */
export function describeRefusal(host: string): string {
  return `Sluice refused a connection to ${host}, which is not in the project's "network".`;
}

export const REFUSAL = /^Sluice refused a connection to \S+, which is not in .*$/gm;

/** The host and port of an address, as a project would list them. */
export function hostOf(address: string): string[] {
  if (!URL.canParse(address)) return [];
  const { hostname, port, protocol } = new URL(address);
  return [`${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
}

export function splitHost(entry: string): { name: string; port: number | undefined } {
  const [, name = "", port] = /^(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
  return { name, port: port === undefined ? undefined : Number(port) };
}
