import { Plus } from "lucide-react";
import type { Output, Task } from "../../client/index.ts";
import { Action, FormButton } from "../components/dialog.tsx";
import { Problem } from "../components/feedback.tsx";
import { CheckField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Badge, Meter } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead, useWrite } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

type Item = Output<"create_item">["item"];

export function Checklist({ task: { id: task, ended_at } }: { task: Task }) {
  const { items = [], auto_loop } = useRead("list_items", { task }).data ?? {};
  const toggle = useWrite(({ id, status }: Item) =>
    call("update_item", { task, item_id: id, status: status === "done" ? "pending" : "done" }),
  );
  const add = (values: Values) =>
    call("create_item", {
      task,
      title: values.text("title"),
      is_acceptance_criterion: values.checked("criterion"),
    });
  const isOpen = ended_at === null;
  if (items.length === 0 && !isOpen) return null;

  const doneCount = items.filter(({ status }) => status === "done").length;
  const addButton = isOpen && (
    <FormButton label="Add a checklist item" icon={Plus} look="icon" submit="Add" onSubmit={add}>
      <TextField name="title" label="Item" required />
      <CheckField name="criterion" label="It is an acceptance criterion" />
    </FormButton>
  );
  return (
    <Section
      title={items.length > 0 ? `Checklist, ${doneCount} of ${items.length}` : "Checklist"}
      action={addButton}
    >
      {items.length > 0 && (
        <Meter label="Checklist" value={doneCount} max={items.length} tone="good" />
      )}
      {items.map((item) => (
        <label key={item.id} className="row top">
          <input
            type="checkbox"
            checked={item.status === "done"}
            disabled={!isOpen}
            onChange={() => toggle.mutate(item)}
          />
          <span className="grow">
            {item.title} {item.status === "in_progress" && <Badge tone="accent">now</Badge>}
            {item.verification && (
              <span className="muted small hint">
                {item.verification.checks
                  .map(({ name, status }) => `${name}: ${status}`)
                  .join(", ")}
              </span>
            )}
          </span>
        </label>
      ))}
      <Problem error={toggle.error} />
      {isOpen && items.length > 0 && (
        <div className="row">
          <span className="grow muted">
            Auto-loop is {auto_loop?.enabled ? "on" : "off"}
            {auto_loop?.stopped_by && ` (${auto_loop.stopped_by})`}.
          </span>
          {auto_loop?.is_ready ? (
            <Action
              label={auto_loop.enabled ? "Turn off" : "Turn on"}
              run={() => call("set_auto_loop", { task, enabled: !auto_loop.enabled })}
            />
          ) : (
            <Action label="Mark ready" run={() => call("mark_auto_loop_ready", { task })} />
          )}
        </div>
      )}
    </Section>
  );
}
