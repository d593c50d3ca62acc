import type { ReactNode } from "react";
import type { Project } from "../../client/index.ts";
import { ModelField } from "../components/choosers.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { FORGES, forgeOf } from "../projects/add-project.tsx";
import type { FormField } from "./precomputed.ts";

/** The workspace's settings or the project, as the server gave them. */
export type Current = Readonly<Record<string, unknown> & Partial<Pick<Project, "forge">>>;

interface Props {
  readonly field: FormField;
  readonly current: Current;
}

export function SettingField({ field, current }: Props): ReactNode {
  const { name, label, hint, placeholder, control, choices = [] } = field;
  const common = { name, label, hint, placeholder, half: true };
  const value = current[name];
  const text = [value]
    .flat()
    .filter((each) => typeof each === "string" || typeof each === "number")
    .join(", ");
  switch (control) {
    case "flag":
      return <CheckField {...common} value={value === true} half={false} />;
    case "choice":
      return <SelectField {...common} value={text} choices={choices} />;
    case "number":
      return <TextField {...common} value={text} type="number" />;
    case "list":
    case "text":
      // A one-line field would drop the line breaks of a script.
      return <TextField {...common} value={text} rows={text.includes("\n") ? 3 : undefined} />;
    case "paragraph":
      return <TextField {...common} value={text} rows={3} half={false} />;
    case "model":
      return <ModelField {...common} value={value instanceof Object ? value : text} />;
    case "forge":
      return <ForgeFields field={field} forge={current.forge ?? null} />;
  }
}

function ForgeFields({ field, forge }: { field: FormField; forge: Project["forge"] }) {
  const { name, label, hint } = field;
  return (
    <>
      <SelectField
        name={name}
        label={label}
        hint={hint}
        choices={FORGES}
        value={forge?.kind ?? "none"}
        half
      />
      <TextField
        name="token_env"
        label="Variable with the forge's token"
        hint="Its name on the host, never the token itself."
        value={forge?.token_env}
        half
      />
    </>
  );
}

/** What to send for a field. `undefined` leaves the setting as it is. */
export function readSetting(
  { name, control, isNullable }: FormField,
  values: Values,
  current: Current,
): unknown {
  const empty = isNullable ? null : undefined;
  switch (control) {
    case "flag":
      return values.checked(name);
    case "number":
      return values.number(name) ?? empty;
    case "list":
      return values.list(name);
    case "choice":
    case "text":
    case "paragraph":
      return values.optional(name) ?? empty;
    case "model":
      // An empty field keeps a model that is set role by role, which it cannot show.
      return values.optional(name) ?? (typeof current[name] === "string" ? empty : undefined);
    case "forge": {
      const forge = forgeOf(values);
      return forge && { ...current.forge, ...forge };
    }
  }
}
