// All that the command line may use of the host.
export type { CheckResult as Trial } from "../contract/jobs/index.ts";
export { type HostConfig, type HostProfile, loadHostConfig } from "./config.ts";
export { examineMachine } from "./examine.ts";
export { examineRepository } from "./examine-repository.ts";
export type { Finding } from "./finding.ts";
export { webHostOf } from "./forges/ssh-host.ts";
export { collectGarbage, type Garbage } from "./garbage.ts";
export { type HostOptions, type RunningHost, startHost } from "./host.ts";
export { HostError } from "./host-error.ts";
export { linkMachine, listLinks, removeLink, type StoredLink, saveLink } from "./links.ts";
export { acquireLock } from "./lock.ts";
export { nodeCommand } from "./node-program.ts";
export { tryOnBase } from "./standalone.ts";
export { terminalOf } from "./terminal.ts";
