import { relativeTime } from "../../client/format.ts";
import { CLIENT_ROLES, PERSON_ROLES } from "../../contract/roles.ts";
import { argument, command, number, oneOf, option, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { table } from "../terminal/layout.ts";
import { dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const when = (at: number | null) => (at === null ? "never" : relativeTime(at));

export const token = {
  name: "token",
  summary: "Create, list and revoke tokens",
  commands: [
    command({
      name: "list",
      summary: "List them, without their secrets",
      parameters: {},
      run: () =>
        act("list_tokens", {}, ({ tokens }) =>
          table(
            tokens.map((each) => [
              dim(each.id),
              each.person === null || each.name.startsWith(each.person)
                ? each.name
                : `${each.name} (${each.person})`,
              each.role,
              when(each.last_used_at),
              when(each.expires_at),
            ]),
            ["Id", "Name", "Role", "Last used", "Expires"],
          ),
        ),
    }),
    command({
      name: "create",
      summary: "Make one. It is shown once",
      parameters: {
        name: argument(text, "who or what it is for"),
        role: option(oneOf(...PERSON_ROLES, ...CLIENT_ROLES), "role", "its role (default: member)"),
        days: option(number, "n", "expire after this many days"),
      },
      run: ({ name, role = "member", days }) =>
        act("create_token", { name, role, expires_in_days: days }, (made) => made.token),
    }),
    command({
      name: "revoke",
      summary: "End one at once",
      parameters: { token: argument(text, "its id or name") },
      run: (input) => act("revoke_token", input, () => done("Revoked.")),
    }),
  ],
};
