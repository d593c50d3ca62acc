import { type ReactNode, useId } from "react";

interface FieldProps {
  readonly name: string;
  readonly label: string;
  readonly hint?: string;
  readonly half?: boolean;
}

interface Control {
  readonly id: string;
  readonly name: string;
  readonly "aria-describedby": string | undefined;
}

function Field({
  name,
  label,
  hint,
  half,
  children,
}: FieldProps & { children: (control: Control) => ReactNode }) {
  const id = useId();
  const hintId = hint && `${id}-hint`;
  return (
    <div className={half ? "field half" : "field"}>
      <label htmlFor={id}>{label}</label>
      {children({ id, name, "aria-describedby": hintId })}
      {hint && (
        <span id={hintId} className="muted small">
          {hint}
        </span>
      )}
    </div>
  );
}

interface TextProps extends FieldProps {
  readonly value?: string | number | null;
  readonly placeholder?: string;
  readonly required?: boolean;
  readonly rows?: number;
  readonly type?: "number" | "time" | "password";
  readonly suggestions?: readonly string[];
}

export function TextField({
  value,
  placeholder,
  required,
  rows,
  type,
  suggestions,
  ...field
}: TextProps) {
  const common = { defaultValue: value ?? "", placeholder, required, autoComplete: "off" };
  return (
    <Field {...field}>
      {(control) =>
        rows ? (
          <textarea {...control} {...common} rows={rows} />
        ) : (
          <>
            <input
              {...control}
              {...common}
              type={type}
              step="any"
              list={suggestions && `${control.id}-list`}
            />
            {suggestions && (
              <datalist id={`${control.id}-list`}>
                {suggestions.map((each) => (
                  <option key={each} value={each} />
                ))}
              </datalist>
            )}
          </>
        )
      }
    </Field>
  );
}

/** Values, or values with the words that stand for them. */
export type Choices = readonly string[] | Readonly<Record<string, string>>;

function Options({ choices }: { choices: Choices }) {
  const entries = Array.isArray(choices)
    ? choices.map((each: string) => [each, each])
    : Object.entries(choices);
  return entries.map(([value, title]) => (
    <option key={value} value={value}>
      {title}
    </option>
  ));
}

export function SelectField({
  choices,
  value,
  ...field
}: FieldProps & { choices: Choices; value?: string }) {
  return (
    <Field {...field}>
      {(control) => (
        <select {...control} defaultValue={value}>
          <Options choices={choices} />
        </select>
      )}
    </Field>
  );
}

export function CheckField({ name, label, hint, half, value }: FieldProps & { value?: boolean }) {
  return (
    <div className={half ? "field half" : "field"}>
      <label className="row top">
        <input type="checkbox" name={name} defaultChecked={value} />
        <span>
          {label}
          {hint && <span className="muted small hint">{hint}</span>}
        </span>
      </label>
    </div>
  );
}

export function MoreFields({ title, children }: { title: string; children: ReactNode }) {
  return (
    <details className="field more">
      <summary className="muted">{title}</summary>
      <div className="fields">{children}</div>
    </details>
  );
}

/** A select that acts at once, for a toolbar. */
export function Filter({
  label,
  choices,
  value = "",
  onChange,
}: {
  label: string;
  choices: Choices;
  value: string | undefined;
  onChange: (value: string) => void;
}) {
  return (
    <select
      className="filter"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    >
      <Options choices={choices} />
    </select>
  );
}
