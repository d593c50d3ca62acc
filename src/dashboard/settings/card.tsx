import type { OperationName } from "../../client/index.ts";
import { Form, type FormSpec } from "../acting/form.tsx";
import { Section } from "../components/sections.tsx";

export function SettingsCard<Name extends OperationName>({
  title,
  ...form
}: Omit<FormSpec<Name>, "done"> & { title: string; current: object }) {
  return (
    <Section title={title}>
      <div className="card padded">
        <Form {...form} submit="Save" done={null} />
      </div>
    </Section>
  );
}
