import type { Machine } from "../../client/index.ts";
import { CheckField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";

const GRANTS = [
  { grant: "work", label: "Work on tasks" },
  { grant: "review", label: "Review commits" },
  { grant: "check", label: "Run checks" },
  { grant: "merge", label: "Merge" },
] as const;

export const grantsOf = (values: Values) => GRANTS.map(({ grant }) => grant).filter(values.checked);

export function GrantFields({ given }: { given?: Machine["grants"] }) {
  return GRANTS.map(({ grant, label }) => (
    <CheckField
      key={grant}
      name={grant}
      label={label}
      value={given?.includes(grant) ?? true}
      half
    />
  ));
}
