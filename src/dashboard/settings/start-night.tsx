import { Moon } from "lucide-react";
import { useState } from "react";
import type { Output } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { FormDialog, Opens } from "../components/dialog.tsx";
import { CheckField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { call } from "../data/signed-in.ts";

interface NightProps {
  readonly timeZone: string;
  readonly waiting: Output<"list_waiting">["tasks"];
}

function NightDialog({ timeZone, waiting, onClose }: NightProps & { onClose: () => void }) {
  // A tick is for the commit beside it, so the list stays as it was when the dialog opened.
  const [shown] = useState(waiting);
  const start = (values: Values) =>
    call("start_night", {
      until: values.text("until"),
      max_merges: values.number("merges"),
      max_cost_usd: values.number("cost"),
      include_waiting: shown
        .filter(({ id }) => values.checked(id))
        .map(({ id, sha }) => ({ task: id, sha })),
    });
  return (
    <FormDialog title="Start a night" submit="Start" onSubmit={start} onClose={onClose}>
      <TextField
        name="until"
        label="Until"
        type="time"
        value="07:00"
        hint={`In ${timeZone}.`}
        required
      />
      <TextField name="merges" label="At most this many merges" type="number" value={20} half />
      <TextField name="cost" label="At most this many dollars" type="number" value={60} half />
      {shown.length > 0 && (
        <p className="field muted">
          These tasks already wait for your approval. Tick those that should merge tonight; the rest
          keep waiting.
        </p>
      )}
      {shown.map(({ id, name, sha }) => (
        <CheckField key={id} name={id} label={name} hint={`Commit ${short(sha)}`} />
      ))}
    </FormDialog>
  );
}

export function StartNight(props: NightProps) {
  return (
    <Opens label="Start a night" icon={Moon}>
      {(close) => <NightDialog {...props} onClose={close} />}
    </Opens>
  );
}
