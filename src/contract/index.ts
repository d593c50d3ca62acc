import type * as z from "zod";
import type { Operation } from "./operation.ts";
import * as declared from "./operations/index.ts";

export type * from "./events.ts";
export type { Model, Priority } from "./fields.ts";
export type { Hold, Pending } from "./holds.ts";
export type { Role } from "./roles.ts";
export type { TranscriptItem } from "./transcript.ts";
export type * from "./views/asks.ts";
export type * from "./views/attachments.ts";
export type * from "./views/batches.ts";
export type * from "./views/machines.ts";
export type * from "./views/projects.ts";
export type * from "./views/sessions.ts";
export type * from "./views/settings.ts";
export type * from "./views/tasks.ts";

type Declared = (typeof declared)[keyof typeof declared];
type ByName = { [Each in Declared as Each["name"]]: Each };

export type OperationName = keyof ByName;
/** What a caller sends. */
export type Input<Name extends OperationName> = z.input<ByName[Name]["input"]>;
export type Output<Name extends OperationName> = z.output<ByName[Name]["output"]>;

export const OPERATIONS: readonly Operation<OperationName>[] = Object.values(declared);
