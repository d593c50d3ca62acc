import { type ReactNode, useId } from "react";
import { Button } from "../components/button.tsx";
import { Notice } from "../components/feedback.tsx";
import { Options } from "../components/filter.tsx";
import { Sentence } from "../components/inline.tsx";
import { ticksOf } from "./field.ts";
import { FilesField } from "./files-field.tsx";
import type { FieldState } from "./filling.ts";

interface Props {
  readonly state: FieldState;
  readonly problem: string | undefined;
  readonly onChange: (text: string) => void;
  /** Settles a conflict, with the text that is to stand. */
  readonly onSettle: (text: string) => void;
}

interface ControlProps extends Pick<Props, "state" | "onChange"> {
  readonly id: string;
  readonly isInvalid: boolean;
}

function Tick(props: {
  name: string;
  label: string;
  hint?: string;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}) {
  const { name, label, hint, isOn, onChange } = props;
  return (
    <label className="row top">
      <input type="checkbox" name={name} checked={isOn} onChange={() => onChange(!isOn)} />
      <span>
        {label}
        {hint && <span className="muted small hint">{hint}</span>}
      </span>
    </label>
  );
}

function Ticks({ state: { field, text }, onChange }: Pick<Props, "state" | "onChange">) {
  const ticked = ticksOf(field, text);
  const toggle = (value: string, isOn: boolean) =>
    isOn ? [...ticked, value] : ticked.filter((each) => each !== value);
  return (
    <fieldset className="stack tight">
      <legend>{field.label}</legend>
      {field.options.map(([value, title]) => (
        <Tick
          key={value}
          name={field.name}
          label={title}
          isOn={ticked.includes(value)}
          onChange={(isOn) => onChange(ticksOf(field, toggle(value, isOn).join("\n")).join("\n"))}
        />
      ))}
    </fieldset>
  );
}

function Entry({
  state: { field, base, text, isRequired },
  id,
  isInvalid,
  onChange,
}: ControlProps) {
  const { name, label, placeholder, control, options, suggestions, type } = field;
  const common = {
    id,
    name,
    value: text,
    required: isRequired,
    autoFocus: field.takesFocus,
    "aria-label": field.place === "bare" ? label : undefined,
    "aria-invalid": isInvalid,
    "aria-describedby": `${id}-about`,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  if (control === "choice") {
    const isListed = options.some(([value]) => value === text);
    return (
      <select {...common}>
        <Options entries={isListed ? options : [[text, text], ...options]} />
      </select>
    );
  }
  // A one-line field would drop the line breaks of a script.
  const rows = field.rows ?? (base.includes("\n") ? 3 : undefined);
  if (rows) return <textarea {...common} placeholder={placeholder} rows={rows} />;
  return (
    <>
      <input
        {...common}
        type={type}
        inputMode={control === "number" ? "decimal" : undefined}
        placeholder={placeholder}
        autoComplete="off"
        list={suggestions && `${id}-list`}
      />
      {suggestions && (
        <datalist id={`${id}-list`}>
          <Options entries={suggestions.map((each) => [each, each])} />
        </datalist>
      )}
    </>
  );
}

function Conflict({ state: { field, base, text }, onSettle }: Pick<Props, "state" | "onSettle">) {
  const titled = (value: string) => field.options.find(([it]) => it === value)?.[1] ?? value;
  const shown =
    field.control === "ticks" ? ticksOf(field, base).map(titled).join(", ") : titled(base);
  return (
    <Notice tone="warn" role="alert">
      <p className="plain-text">
        While you were editing, this was {shown ? `changed to “${shown}”` : "emptied"} elsewhere.
      </p>
      <div className="row wrap conflict-actions">
        <Button label="Keep mine" onClick={() => onSettle(text)} />
        <Button label="Use theirs" onClick={() => onSettle(base)} />
      </div>
    </Notice>
  );
}

export function FieldView({ state, problem, onChange, onSettle }: Props) {
  const id = useId();
  const { name, label, hint, half, control, place } = state.field;
  function entry(): ReactNode {
    if (control === "ticks") return <Ticks state={state} onChange={onChange} />;
    if (control === "files")
      return <FilesField label={label} text={state.text} onChange={onChange} />;
    if (control === "flag") {
      const change = (isOn: boolean) => onChange(isOn ? "on" : "");
      return <Tick {...{ name, label, hint }} isOn={state.text !== ""} onChange={change} />;
    }
    return (
      <>
        {place !== "bare" && <label htmlFor={id}>{label}</label>}
        <Entry state={state} id={id} isInvalid={problem !== undefined} onChange={onChange} />
      </>
    );
  }
  return (
    <div className={half ? "field half" : "field"} data-place={place}>
      {entry()}
      <div id={`${id}-about`} className="about small">
        {problem && (
          <p className="toned plain-text" data-tone="bad" role="alert">
            <Sentence text={problem} />
          </p>
        )}
        {hint && control !== "flag" && <p className="muted">{hint}</p>}
      </div>
      {state.hasConflict && <Conflict state={state} onSettle={onSettle} />}
    </div>
  );
}
