import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { PERSON_ROLES } from "../../contract/roles.ts";
import { argument, command, flag, list, oneOf, option, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { parseServerUrl, requireCredentials } from "../connection/credentials.ts";
import { UsageError } from "../errors.ts";
import { lines, paragraphs, table } from "../terminal/layout.ts";
import { dim, MARK } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const PERSON = argument(text, "their name or email");
const ROLE = oneOf(...PERSON_ROLES);
const PROJECTS = list(text, "name", "a project to which they are limited");
const LOGIN = option(text, "account", "their account on the forge");
const ADDRESS = option(parseServerUrl, "url", "the address that they will use, such as a proxy's");

function peopleTable(people: Output<"list_people">["people"]): string {
  const rows = people.map(({ name, email, role, projects, login }) => [
    name,
    dim(email),
    role,
    projects === null ? "all projects" : projects.join(", ") || "no project",
    dim(login ?? ""),
  ]);
  return table(rows);
}

function invitationText(
  { invitation }: Output<"invite_person">,
  address: string | undefined,
): string {
  const origin = address ?? parseServerUrl(requireCredentials().url);
  return lines(
    `Send them this link. It works once, in a browser or with "sluice login", and expires ${relativeTime(invitation.expires_at)}.`,
    origin + invitation.path,
    isLoopback(new URL(origin)) &&
      `${MARK.warning} Only this machine can open that address. For another, give --url.`,
  );
}

export const person = {
  name: "person",
  summary: "Add, change and remove the people of a team",
  commands: [
    command({
      name: "list",
      summary: "List them",
      parameters: {},
      run: () =>
        act(
          "list_people",
          {},
          ({ people }) =>
            peopleTable(people) || 'Nobody is named yet. "sluice person add" invites someone.',
        ),
    }),
    command({
      name: "add",
      summary: "Add someone, and print their invitation",
      parameters: {
        name: argument(text, "as it is to appear in their commits"),
        email: argument(text, "as it is to appear in their commits"),
        role: option(ROLE, "role", "their role (default: member)"),
        project: PROJECTS,
        login: LOGIN,
        me: flag("this is you, the owner: give your own token this name"),
        url: ADDRESS,
      },
      run: ({ project, me, url, role = me ? "owner" : "member", ...given }) =>
        act("add_person", { ...given, role, projects: project, is_me: me }, (added) =>
          paragraphs(peopleTable([added.person]), !me && invitationText(added, url)),
        ),
    }),
    command({
      name: "invite",
      summary: "Print a new invitation, for one that expired or a lost browser",
      parameters: { person: PERSON, url: ADDRESS },
      run: ({ url, ...input }) => act("invite_person", input, (made) => invitationText(made, url)),
    }),
    command({
      name: "edit",
      summary: "Change their name, email, role or projects",
      parameters: {
        person: PERSON,
        name: option(text, "name", "their new name"),
        email: option(text, "email", "their new email"),
        role: option(ROLE, "role", "their new role"),
        project: PROJECTS,
        all_projects: flag("lift their limit to some projects"),
        login: LOGIN,
      },
      run: ({ project, all_projects, ...changes }) => {
        if (all_projects && project)
          throw new UsageError("Give --project or --all-projects, not both.");
        return act(
          "update_person",
          { ...changes, projects: all_projects ? null : project },
          ({ person }) => peopleTable([person]),
        );
      },
    }),
    command({
      name: "remove",
      summary: "End their tokens and browsers at once. Their history stays",
      parameters: { person: PERSON },
      run: (input) => act("remove_person", input, () => done("Removed.")),
    }),
  ],
};
