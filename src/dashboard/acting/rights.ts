// What the server would refuse to a named person is not offered. It checks all of this again.
import { createContext, useContext } from "react";
import type { OperationName, Project, Task } from "../../client/index.ts";
import { useRead } from "../data/queries.ts";
import { signedIn } from "../data/signed-in.ts";
import { may } from "./deed.ts";

/** A named member steers only what they asked for. */
export function maySteer({ requested_by }: Pick<Task, "requested_by">): boolean {
  const { role, person, name } = signedIn().me;
  return role !== "member" || person === null || requested_by === name;
}

/** False on the page of a task that the reader may not steer. */
export const MaySteer = createContext(true);

export function useMay(operation: OperationName): boolean {
  return useContext(MaySteer) && may(operation);
}

export interface MergeRights {
  mayArm(project: string): boolean;
  mayApprove(task: Task): boolean;
}

export function useMergeRights(): MergeRights {
  const projects = useRead("list_projects", {}).data?.projects;
  const { role, person, name } = signedIn().me;
  const approversOf = (project: string): Project["approvers"] | undefined =>
    projects?.find((each) => each.name === project)?.approvers;
  const isApprover = (project: string) => role !== "member" || approversOf(project) === "requester";
  return {
    mayArm: (project) => isApprover(project) && approversOf(project) !== "others",
    mayApprove: ({ project, requested_by }) =>
      isApprover(project) &&
      (approversOf(project) !== "others" || person === null || requested_by !== name),
  };
}
