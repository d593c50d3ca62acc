import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import type { Enclosure } from "../environment/site.ts";
import { findEntry, TEMPORARY } from "../environment/view.ts";
import type { HostContext } from "../jobs/context.ts";
import { currentNode } from "../processes/node-program.ts";
import type { Role } from "./protocol.ts";

/** Gives a command that is offline a proxy to these hosts. `main.ts` is both ends of it. */
export function throughProxy(
  context: HostContext,
  enclosure: Enclosure,
  hosts: readonly string[],
): Enclosure {
  const program = join(dirname(context.sluiceProgram), "network.cjs");

  const end = (role: Role) => [currentNode(), program, JSON.stringify(role)];
  const temporary = findEntry(enclosure.view?.entries ?? [], TEMPORARY);
  const hasOwnLoopback = enclosure.locate(TEMPORARY) === TEMPORARY;
  if (!hasOwnLoopback || temporary?.kind !== "write")
    return { ...enclosure, wrapper: [...end({ kind: "proxy", hosts }), ...enclosure.wrapper] };

  const name = `.proxy-${randomUUID()}`;
  return {
    ...enclosure,
    wrapper: [
      ...end({ kind: "proxy", hosts, socket: join(temporary.source, name) }),
      ...enclosure.wrapper,
      ...end({ kind: "bridge", hosts, socket: join(TEMPORARY, name) }),
    ],
  };
}
