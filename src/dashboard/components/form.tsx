import type { KeyboardEvent, ReactNode, SubmitEvent } from "react";
import { splitList } from "../../client/format.ts";
import { useWrite } from "../data/queries.ts";
import { Problem } from "./feedback.tsx";

/** What was typed, by field name. The server judges it, so nothing is checked twice. */
function valuesOf(data: FormData) {
  const text = (name: string): string => {
    const value = data.get(name);
    return typeof value === "string" ? value.replaceAll("\r\n", "\n").trim() : "";
  };
  return {
    text,
    optional: (name: string) => text(name) || undefined,
    number: (name: string) => (text(name) ? Number(text(name)) : undefined),
    checked: (name: string) => data.has(name),
    list: (name: string) => splitList(text(name)),
    choice: <const Choice extends string>(
      name: string,
      choices: readonly [Choice, ...Choice[]],
    ): Choice => choices.find((each) => each === text(name)) ?? choices[0],
  };
}

export type Values = ReturnType<typeof valuesOf>;

export interface FormProps {
  readonly submit: string;
  readonly isDangerous?: boolean;
  readonly onSubmit: (values: Values) => Promise<unknown>;
  readonly onDone?: (form: HTMLFormElement) => void;
  readonly onCancel?: () => void;
  /** Shown beside the button after a success, for a form that stays. */
  readonly doneText?: string;
  /** More controls, beside the buttons. */
  readonly extra?: ReactNode;
  readonly children?: ReactNode;
}

function submitOnCommandEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

/** The fields are uncontrolled, so a refusal or a live update never takes away what was typed. */
export function Form({
  submit,
  isDangerous,
  onSubmit,
  onDone,
  onCancel,
  doneText,
  extra,
  children,
}: FormProps) {
  const write = useWrite(onSubmit);

  function send(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    event.stopPropagation();
    const form = event.currentTarget;
    if (write.isPending) return;
    write.mutate(valuesOf(new FormData(form)), { onSuccess: () => onDone?.(form) });
  }

  return (
    <form
      className="stack"
      onSubmit={send}
      onKeyDown={submitOnCommandEnter}
      onChange={() => write.isSuccess && write.reset()}
    >
      {children && <div className="fields">{children}</div>}
      <Problem error={write.error} />
      <div className="form-actions">
        {extra}
        {doneText && (
          <span role="status" className="muted">
            {write.isSuccess && doneText}
          </span>
        )}
        {onCancel && (
          <button type="button" className="button quiet" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button
          type="submit"
          className={`button ${isDangerous ? "danger" : "primary"}`}
          aria-disabled={write.isPending}
        >
          {submit}
        </button>
      </div>
    </form>
  );
}
