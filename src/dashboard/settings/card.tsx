import type { ReactNode } from "react";
import { Form, type Values } from "../components/form.tsx";
import { Section } from "../components/sections.tsx";
import type { FormSection } from "./precomputed.ts";
import { type Current, readSetting, SettingField } from "./setting-field.tsx";

interface Props {
  readonly section: FormSection;
  readonly current: Current;
  /** Gets the settings of this card alone. */
  readonly save: (changes: object, values: Values) => Promise<unknown>;
  /** Fields that are not settings, which come first. */
  readonly children?: ReactNode;
}

export function SettingsCard({ section: { title, fields }, current, save, children }: Props) {
  function submit(values: Values): Promise<unknown> {
    const changes = fields.map((field) => [field.name, readSetting(field, values, current)]);
    return save(Object.fromEntries(changes), values);
  }
  return (
    <Section title={title}>
      <div className="card padded">
        <Form submit="Save" doneText="Saved" onSubmit={submit}>
          {children}
          {fields.map((field) => (
            <SettingField key={field.name} field={field} current={current} />
          ))}
        </Form>
      </div>
    </Section>
  );
}
