import { useState } from "react";
import type { OperationName } from "../../client/index.ts";
import { pause } from "../../client/request.ts";
import { Button, type ButtonLook } from "../components/button.tsx";
import { Dialog, Opens } from "../components/dialog.tsx";
import { type Deed, isDestructive, perform, readAgain, usePress } from "./deed.ts";
import { Form, type FormSpec } from "./form.tsx";
import { useMay } from "./rights.ts";
import { announceError } from "./toasts.tsx";

/** A local server answers within the gap of two hasty presses. */
const SHORTEST_PRESS_MS = 400;

export interface ActionSpec<Name extends OperationName> extends FormSpec<Name> {
  readonly label: string;
  /** The button of its dialog. Default: the label. */
  readonly submit?: string;
}

/** What is confirmed is what was shown, such as a commit, so only an edit form follows changes. */
export function ActionDialog<Name extends OperationName>(
  props: ActionSpec<Name> & { onClose: () => void },
) {
  const [opened] = useState(props);
  const { label, submit = label, ...form } = props.current ? props : opened;
  const warning = isDestructive(form.operation) && "This cannot be undone.";
  return (
    <Dialog title={label} onClose={props.onClose}>
      <Form {...form} explanation={form.explanation ?? warning} submit={submit} />
    </Dialog>
  );
}

/** For a control that writes at once. It is busy until the page shows the result. */
export function useDeed<Name extends OperationName>(deed: Deed<Name>): [boolean, () => void] {
  const [isBusy, press] = usePress();
  const act = () => perform(deed).catch(announceError).then(readAgain);
  return [isBusy, () => press(() => Promise.all([act(), pause(SHORTEST_PRESS_MS)]))];
}

/**
 * A button that writes. It opens a dialog if it has something to ask or to explain, or destroys
 * what cannot be brought back. Someone who may not use it does not see it.
 */
export function Action<Name extends OperationName>(props: ActionSpec<Name> & ButtonLook) {
  const { label, icon, look, operation, fields, explanation, undo } = props;
  const [isBusy, act] = useDeed(props);
  const isOffered = useMay(operation);
  if (!isOffered) return null;
  const button = { label, icon, look, operation };
  if (fields ?? explanation ?? (isDestructive(operation) && !undo))
    return <Opens {...button}>{(close) => <ActionDialog {...props} onClose={close} />}</Opens>;
  return <Button {...button} isBusy={isBusy} onClick={act} />;
}
