// All that the command line may use of the host.
export type { CheckResult as Trial } from "../contract/jobs/index.ts";
export { acquireLock, findHolder } from "./disk/lock.ts";
export type { Finding } from "./doctor/finding.ts";
export { examineMachine } from "./doctor/machine.ts";
export { examineRepository } from "./doctor/repository.ts";
export { webHostOf } from "./forges/ssh-host.ts";
export { openWorktree } from "./git/opening.ts";
export { type HostConfig, type HostProfile, loadHostConfig } from "./home/config.ts";
export { collectGarbage, type Garbage } from "./home/garbage.ts";
export { linkMachine, listLinks, removeLink, type StoredLink, saveLink } from "./home/links.ts";
export { type HostOptions, type RunningHost, startHost } from "./host.ts";
export { tryOnBase } from "./jobs/standalone.ts";
export { terminalOf } from "./launch/terminal.ts";
export { nodeCommand } from "./processes/node-program.ts";
export type { Departure } from "./sync/departure.ts";
export { HostError } from "./wording/host-error.ts";
