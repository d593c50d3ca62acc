import { Form, type FormProps } from "../components/form.tsx";
import { Section } from "../components/sections.tsx";

export function SettingsCard({
  title,
  onSubmit,
  children,
}: Pick<FormProps, "onSubmit" | "children"> & { title: string }) {
  return (
    <Section title={title}>
      <div className="card padded">
        <Form submit="Save" doneText="Saved" onSubmit={onSubmit}>
          {children}
        </Form>
      </div>
    </Section>
  );
}
