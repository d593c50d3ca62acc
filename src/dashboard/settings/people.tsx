import { Plus } from "lucide-react";
import { useState } from "react";
import type { Output } from "../../client/index.ts";
import { may } from "../acting/deed.ts";
import type { Field } from "../acting/field.ts";
import { Form } from "../acting/form.tsx";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Badge, CopyLine } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call, signedIn } from "../data/signed-in.ts";

type Person = Output<"list_people">["people"][number];

const FIELDS: readonly (Field<"add_person"> & Field<"update_person">)[] = [
  { name: "name", label: "Name", hint: "As it is to appear in their commits.", half: true },
  { name: "email", label: "Email", half: true },
  { name: "role", label: "Role", initial: "member", half: true },
  {
    name: "login",
    label: "Account on the forge",
    hint: "By which their issues are known.",
    half: true,
  },
  {
    name: "projects",
    label: "Only these projects",
    placeholder: "All",
    hint: "Names, with commas between.",
  },
];

const IS_ME: Field<"add_person"> = {
  name: "is_me",
  label: "This is me",
  hint: "Your own tasks and approvals then carry this name.",
  showsIf: (typed) => typed("role") === "owner",
};

function Invitation({ path }: { path: string }) {
  return (
    <>
      <p>Send them this link. It works once, within a week, and is not shown again.</p>
      <CopyLine text={location.origin + path} />
    </>
  );
}

function NewPerson() {
  const [path, setPath] = useState<string>();
  if (path) return <Invitation path={path} />;
  return (
    <Form
      submit="Invite"
      operation="add_person"
      fields={[...FIELDS, signedIn().me.person === null && IS_ME]}
      done={null}
      after={async ({ invitation, person }) => {
        const me = await call("whoami", {});
        if (me.person === person.id) location.reload();
        else setPath(invitation.path);
      }}
    />
  );
}

function PersonRow({ person }: { person: Person }) {
  const { id, name, email, role, projects } = person;
  const [path, setPath] = useState<string>();
  const given = { person: id };
  const actions: MenuActions = [
    {
      label: "Edit",
      submit: "Save",
      operation: "update_person",
      given,
      fields: FIELDS,
      current: person,
      done: `${name} is changed.`,
    },
    {
      label: "Invite again",
      explanation: "This makes a new link, and ends any that they have not used.",
      operation: "invite_person",
      given,
      done: null,
      after: ({ invitation }) => setPath(invitation.path),
    },
    {
      label: "Remove",
      explanation:
        "Their tokens, browsers and alerts end at once. Their tasks go on, and keep their name.",
      operation: "remove_person",
      given,
      done: `${name} is removed.`,
    },
  ];
  return (
    <li className="row">
      <div className="grow">
        <strong>{name}</strong>
        <div className="clip muted small">
          {email} · {projects === null ? "All projects" : projects.join(", ") || "No project"}
        </div>
      </div>
      <Badge>{role}</Badge>
      <ActionMenu label={`Change ${name}`} actions={actions} />
      {path && (
        <Dialog title={`Invite ${name}`} onClose={() => setPath(undefined)}>
          <Invitation path={path} />
        </Dialog>
      )}
    </li>
  );
}

/** Someone who works alone gets only the button. */
export function People() {
  const people = useRead("list_people", {}).data?.people ?? [];
  if (people.length === 0 && !may("add_person")) return null;
  const add = (
    <Opens label="Invite someone" icon={Plus} look="quiet" operation="add_person">
      {(close) => (
        <Dialog title="Invite someone" onClose={close}>
          <NewPerson />
        </Dialog>
      )}
    </Opens>
  );
  return (
    <Section title="People" action={add}>
      {people.length > 0 && (
        <ul className="card rows compact">
          {people.map((person) => (
            <PersonRow key={person.id} person={person} />
          ))}
        </ul>
      )}
    </Section>
  );
}
