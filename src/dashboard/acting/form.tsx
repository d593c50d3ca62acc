import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import type { OperationName } from "../../client/index.ts";
import { Button } from "../components/button.tsx";
import { Problem } from "../components/feedback.tsx";
import { errorInPageWords } from "../components/wording.ts";
import { isDestructive, may } from "./deed.ts";
import { FieldView } from "./field-view.tsx";
import { blamedField, fieldAt, type FieldState, isChanged, isMissing } from "./filling.ts";
import { type FormDeed, useForm } from "./use-form.ts";

export interface FormSpec<Name extends OperationName> extends FormDeed<Name> {
  /** What it will do, said before it is done. */
  readonly explanation?: ReactNode;
  /** Default: whether the contract calls the operation destructive. */
  readonly isDangerous?: boolean;
}

interface FormProps<Name extends OperationName> extends FormSpec<Name> {
  readonly submit: string;
  /** For a form that goes away once it is sent or cancelled. */
  readonly onClose?: () => void;
  /** More, beside the buttons. */
  readonly extra?: ReactNode;
}

const STATUS: Readonly<Record<string, string>> = { saved: "Saved", unchanged: "Already saved" };

function submitOnCommandEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

function revealProblem(form: HTMLFormElement | null): void {
  const field = form?.querySelector(".field:not(.more):has([role=alert])");
  field?.closest("details")?.setAttribute("open", "");
  field?.querySelector<HTMLElement>("input, textarea, select")?.focus();
}

/** Someone who may not send it sees an edit form's values, and no other form at all. */
export function Form<Name extends OperationName>(props: FormProps<Name>) {
  const { operation, current, explanation, submit, onClose, extra } = props;
  const { states, outcome, ...form } = useForm(props, onClose);
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (outcome) revealProblem(element.current);
  }, [outcome]);
  if (!may(operation) && !current) return null;

  const error = outcome?.kind === "refused" ? outcome.error : undefined;
  const blamed = blamedField(states, error);
  const labelOf = (path: string) => fieldAt(states, path)?.label;
  function problemOf(state: FieldState): string | undefined {
    if (state.field === blamed) return errorInPageWords(error, labelOf);
    if (outcome?.kind !== "incomplete" || !isMissing(state)) return undefined;
    return state.field.options.length > 0 ? "Choose at least one." : "This cannot be empty.";
  }
  const viewsAt = (...places: (string | undefined)[]) =>
    states
      .filter(({ field }) => places.includes(field.place))
      .map((state) => (
        <FieldView
          key={state.field.name}
          state={state}
          problem={problemOf(state)}
          onChange={(text) => form.change(state, text)}
          onSettle={(text) => form.change(state, text, state.base)}
        />
      ));
  const rare = viewsAt("rare");
  const hasRareDraft = states.some((each) => each.field.place === "rare" && isChanged(each));
  const staysOpen = current !== undefined && !onClose;

  function cancel(): void {
    form.discard();
    onClose?.();
  }
  return (
    <form
      ref={element}
      className="stack"
      noValidate
      aria-busy={form.isLoading || undefined}
      data-edits={current && operation}
      onKeyDown={submitOnCommandEnter}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        form.submit();
      }}
    >
      {explanation && <div className="muted">{explanation}</div>}
      {states.length > 0 && (
        <fieldset className="fields" disabled={!may(operation)}>
          {viewsAt(undefined, "bare")}
          {rare.length > 0 && <RareFields startsOpen={hasRareDraft}>{rare}</RareFields>}
        </fieldset>
      )}
      {!blamed && <Problem error={error} labelOf={labelOf} />}
      {may(operation) && (
        <div className="form-actions">
          {extra}
          {viewsAt("aside")}
          {staysOpen && (
            <span role="status" className="muted">
              {outcome && STATUS[outcome.kind]}
            </span>
          )}
          {(onClose ?? (staysOpen && states.some(isChanged))) && (
            <Button label={onClose ? "Cancel" : "Discard"} look="quiet" onClick={cancel} />
          )}
          <Button
            label={submit}
            look={(props.isDangerous ?? isDestructive(operation)) ? "danger" : "primary"}
            isBusy={form.isBusy}
            operation={operation}
          />
        </div>
      )}
    </form>
  );
}

/** What was typed here earlier would be sent, so it must not stay folded away. */
function RareFields({ startsOpen, children }: { startsOpen: boolean; children: ReactNode }) {
  const [isOpen] = useState(startsOpen);
  return (
    <details className="field more" open={isOpen}>
      <summary className="muted">More options</summary>
      <div className="fields">{children}</div>
    </details>
  );
}
