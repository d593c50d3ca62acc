import * as z from "zod";
import { Done, Name, Nothing, Reference } from "../fields.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, PERSON_ROLES, Role } from "../roles.ts";

const Token = z.object({
  id: z.string(),
  name: z.string(),
  role: Role,
  created_at: z.number(),
  expires_at: z.number().nullable(),
  last_used_at: z.number().nullable(),
});

export const createToken = operation({
  name: "create_token",
  summary: "Make a token for a person, a program or an outside MCP client. It is shown once.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: z.strictObject({
    name: Name,
    role: z.enum([...PERSON_ROLES, ...CLIENT_ROLES]),
    expires_in_days: z.number().positive().max(3_650).optional(),
  }),
  output: Token.extend({ token: z.string() }),
});

export const listTokens = operation({
  name: "list_tokens",
  summary: "List the tokens of people, browsers and clients, without their secrets.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "read",
  input: Nothing,
  output: z.object({
    tokens: z.array(
      Token.extend({
        /** In whose name it acts. */
        person: z.string().nullable(),
        /** The workspace was created with it, and the command line on that machine uses it. */
        is_first: z.boolean(),
        /** Revoking it ends the token that makes this call. */
        is_yours: z.boolean(),
      }),
    ),
  }),
});

export const revokeToken = operation({
  name: "revoke_token",
  summary: "End a token at once, with its sockets and the browsers that it signed in.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "destructive",
  input: z.strictObject({ token: Reference.describe("Its id or name") }),
  output: Done,
});

export const createSignInLink = operation({
  name: "create_sign_in_link",
  summary: "Make a dashboard link that signs one browser in with your role, once, within an hour.",
  roles: PERSON_ROLES,
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: Nothing,
  /** `path` is `/sign-in#<code>`: a fragment reaches no server's log. */
  output: z.object({ code: z.string(), path: z.string() }),
});

export const signIn = operation({
  name: "sign_in",
  summary: "Exchange a sign-in code for a browser's token. `POST /v1/session` puts it in a cookie.",
  roles: ["sign_in"],
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: Nothing,
  output: z.object({ token: z.string(), expires_at: z.number() }),
});

export const signOut = operation({
  name: "sign_out",
  summary: "End the token that makes this call.",
  roles: [...PERSON_ROLES, ...CLIENT_ROLES],
  effect: "destructive",
  isPlumbing: true,
  input: Nothing,
  output: Done,
});
