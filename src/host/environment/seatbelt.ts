import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { realPathOf } from "../disk/files.ts";
import { removeLinksOnTheWay } from "../disk/inside.ts";
import { type Confiner, type Entry, findBacking, findEntry, type View } from "./view.ts";

/** Users and groups, names, certificates, logging and file events. Not the keychain, and not `open`. */
const SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.dnssd.service",
  "com.apple.trustd.agent",
  "com.apple.bsd.dirhelper",
  "com.apple.logd",
  "com.apple.system.logger",
  "com.apple.system.notification_center",
  "com.apple.FSEvents",
  "com.apple.fonts",
];

const ALWAYS = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork pseudo-tty sysctl-read ipc-posix-shm ipc-posix-sem)",
  "(allow signal process-info* (target same-sandbox))",
  // These would show the variables of the user's other processes.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  `(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(" ")})`,
  "(allow system-socket iokit-get-properties file-read*)",
  '(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|fd/[0-9]+)$"))',
  '(allow file-write-data file-ioctl (regex #"^/dev/ttys[0-9]+$"))',
  '(allow network-bind network-inbound (local ip "*:*"))',
];
const ONLINE =
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))';
const OFFLINE = '(allow network-outbound (remote ip "localhost:*"))';

/**
 * macOS: a rule for each entry, of which the last that matches counts. Nothing can be mounted, so
 * a private folder keeps its own name, and holds a link to whatever belongs inside it.
 */
export const seatbelt: Confiner = {
  wrap(view) {
    for (const entry of view.entries) placeLink(view, entry);
    return ["/usr/bin/sandbox-exec", "-p", profileOf(view)];
  },
  locate({ entries }, at) {
    const entry = findEntry(entries, at);
    return entry?.kind === "write" ? join(entry.source, relative(entry.at, at)) : at;
  },
};

function placeLink(view: View, entry: Entry): void {
  const backing = findBacking(view, entry);
  if (!backing || (entry.kind !== "read" && entry.kind !== "write")) return;
  const link = join(backing.root, backing.path);
  if (realPathOf(link) === realPathOf(entry.source) || !existsSync(entry.source)) return;
  removeLinksOnTheWay(backing.root, backing.path);
  mkdirSync(dirname(link), { recursive: true });
  if (!existsSync(link)) symlinkSync(entry.source, link);
}

function profileOf({ entries, isOffline }: View): string {
  const rules = entries.flatMap(rulesOf).toSorted((a, b) => a.path.length - b.path.length);
  // A program looks at each folder on the way to a file, though it need not list any.
  const ways = new Set(rules.flatMap(({ path, isShown }) => (isShown ? foldersAbove(path) : [])));
  return [
    ...ALWAYS,
    isOffline ? OFFLINE : ONLINE,
    ...rules.map(({ text }) => text),
    ...[...ways].map((path) => `(allow file-read-metadata (literal ${quote(path)}))`),
  ].join("\n");
}

function rulesOf(entry: Entry): { path: string; isShown: boolean; text: string }[] {
  if (entry.kind === "link" || entry.kind === "overlay") return [];
  const hide = (path: string) => ({
    path,
    isShown: false,
    text: `(deny file-read* file-write* (subpath ${quote(path)}))`,
  });
  if (entry.kind === "hide") return [hide(entry.at)];

  const path = realPathOf(entry.source);
  const inside = `(subpath ${quote(path)})`;
  const text =
    entry.kind === "read"
      ? `(allow file-read* ${inside})`
      : [
          `(allow file-read* file-write* network-bind network-inbound network-outbound ${inside})`,
          // The host works in this folder too, and must not find a link in its place.
          `(deny file-write-unlink (literal ${quote(path)}))`,
        ].join("\n");
  const isStandIn = entry.kind === "write" && path !== realPathOf(entry.at);
  return [...(isStandIn ? [hide(entry.at)] : []), { path, isShown: true, text }];
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}
