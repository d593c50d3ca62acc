import * as z from "zod";
import { Done, line, listOf, Name, Nothing, ProjectRef, Reference } from "../fields.ts";
import { operation } from "../operation.ts";
import { PERSON_ROLES } from "../roles.ts";

const PersonRef = Reference.describe("A person's name, email or id");
const PersonRole = z.enum(PERSON_ROLES);
/** Git cannot write an author whose name has these. */
const PersonName = Name.regex(/^[^<>]+$/, "must not contain < or >");
const Email = line(254).regex(/^[^\s<>@]+@[^\s<>@]+$/, "must be an email address");
const Projects = listOf(ProjectRef).describe("The only projects that they see. Default: all");
const Login = line(100)
  .regex(/^[\w.-]+$/, "must be an account's name, without the @")
  .describe("Their account's name on the forge, by which their issues are known");

const Person = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  role: PersonRole,
  /** Null is every project. */
  projects: z.array(z.string()).nullable(),
  login: z.string().nullable(),
  created_at: z.number(),
});

/** The dashboard's address, followed by `path`, signs one browser in. */
const Invitation = z.object({ path: z.string(), expires_at: z.number() });

export const addPerson = operation({
  name: "add_person",
  summary: "Add someone to the workspace. Their token and invitation are shown once.",
  roles: ["owner"],
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: z.strictObject({
    name: PersonName,
    email: Email,
    role: PersonRole,
    projects: Projects.optional(),
    login: Login.optional(),
    is_me: z.boolean().optional().describe("The token that makes this call becomes theirs"),
  }),
  output: z.object({ person: Person, token: z.string(), invitation: Invitation }),
});

export const invitePerson = operation({
  name: "invite_person",
  summary: "Make a new link that signs a person in, once, within a week. Earlier ones end.",
  roles: ["owner"],
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: z.strictObject({ person: PersonRef }),
  output: z.object({ invitation: Invitation }),
});

export const listPeople = operation({
  name: "list_people",
  summary: "List the people with whom you share a project.",
  roles: PERSON_ROLES,
  effect: "read",
  input: Nothing,
  output: z.object({ people: z.array(Person) }),
});

export const updatePerson = operation({
  name: "update_person",
  summary: "Change what is given of a person. It applies to their tokens at once.",
  roles: ["owner"],
  effect: "write",
  isPlumbing: true,
  input: z.strictObject({
    person: PersonRef,
    name: PersonName.optional(),
    email: Email.optional(),
    role: PersonRole.optional(),
    projects: Projects.nullable().optional(),
    login: Login.nullable().optional(),
  }),
  output: z.object({ person: Person }),
});

export const removePerson = operation({
  name: "remove_person",
  summary: "End a person's tokens, browsers, grants and alerts at once. Their history stays.",
  roles: ["owner"],
  effect: "destructive",
  isPlumbing: true,
  input: z.strictObject({ person: PersonRef }),
  output: Done,
});
