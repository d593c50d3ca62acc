import type { Output } from "../../client/index.ts";
import { argument, command, flag, list, option, remaining, required, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { readTextFile } from "../json-file.ts";
import { fields, indent, lines, paragraphs, section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, dim, typed } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { MODEL, SESSION } from "./parameters.ts";

type Lead = Output<"create_lead">["lead"];

const LEAD = argument(text, "a lead's kind or id");
const KIND = argument(text, "a short name; tech is the Tech lead");
const CHARTER = {
  title: option(text, "text", "its title"),
  goal: option(text, "text", "what it is for"),
  body: option(readTextFile, "file", "its charter, in Markdown"),
  area: list((project) => ({ project }), "project", "a project that it may act in"),
};

function leadView({ lead }: { lead: Lead }): string {
  const pins = (all: Lead["pins"]) => table(all.map(({ id, text }) => [dim(id), text]));
  return paragraphs(
    lines(
      `${bold(lead.title)}  ${dim(`${lead.kind} · ${lead.session.status}`)}`,
      fields([
        ["Goal", lead.goal],
        ["Area", lead.area.flatMap(Object.values).join(", ")],
        ["Model", lead.session.model],
        ["Talk to it", typed("chat", lead.kind)],
      ]),
    ),
    section("Memo", lead.memo && indent(lead.memo)),
    section("Pins", pins(lead.pins)),
    section("Proposed pins", pins(lead.proposals)),
  );
}

export const lead = {
  name: "lead",
  summary: "Create and direct standing agents that run the work",
  commands: [
    command({
      name: "list",
      summary: "List the leads",
      parameters: {},
      run: () =>
        act(
          "list_leads",
          {},
          ({ leads }) =>
            table(
              leads.map(({ kind, title, session, goal }) => [
                kind,
                title,
                session.status,
                dim(goal),
              ]),
            ) || `No leads. Create one with ${typed("lead create tech --model claude")}`,
        ),
    }),
    command({
      name: "show",
      summary: "Show a lead's goal, area, memo and pins",
      parameters: { lead: LEAD },
      async run({ lead: reference }) {
        const { leads } = await call("list_leads", {});
        const lead = leads.find(({ id, kind }) => reference === id || reference === kind);
        if (!lead)
          throw new UserError(`There is no lead "${reference}". "sluice lead" lists them.`);
        show({ lead }, leadView);
      },
    }),
    command({
      name: "create",
      summary: "Create a lead",
      parameters: { kind: KIND, model: required(MODEL), ...CHARTER },
      run: (input) => act("create_lead", input, leadView),
    }),
    command({
      name: "edit",
      summary: "Change its charter, area or model",
      parameters: { lead: LEAD, model: MODEL, ...CHARTER },
      run: (input) => act("update_lead", input, leadView),
    }),
    command({
      name: "adopt",
      summary: "Turn a chat into a lead",
      parameters: { session: SESSION, kind: KIND, ...CHARTER },
      run: (input) => act("adopt_session", input, leadView),
    }),
    command({
      name: "pin",
      summary: "Pin some of its proposals, and discard the others",
      parameters: {
        lead: LEAD,
        pins: remaining("the proposals' ids"),
        switch_over: flag("then start afresh"),
      },
      run: (input) => act("settle_pins", input, leadView),
    }),
    command({
      name: "unpin",
      summary: "Take a pin out of force",
      parameters: { lead: LEAD, pin: argument(text, "the pin's id") },
      run: (input) => act("remove_pin", input, leadView),
    }),
    command({
      name: "fresh",
      summary: "Give it a new session that holds only its brief",
      parameters: { lead: LEAD },
      run: (input) =>
        act("fresh_start", input, ({ when }) =>
          done(when === "now" ? "Started afresh." : "It starts afresh after this turn."),
        ),
    }),
    command({
      name: "remove",
      summary: "Retire it. Its session stays",
      parameters: { lead: LEAD },
      run: (input) => act("remove_lead", input, () => done("Retired.")),
    }),
  ],
};
