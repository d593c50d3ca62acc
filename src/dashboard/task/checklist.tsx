import { Plus } from "lucide-react";
import { words } from "../../client/format.ts";
import type { Output, Task } from "../../client/index.ts";
import { Action, useDeed } from "../acting/action.tsx";
import { useMay } from "../acting/rights.ts";
import { Badge, Meter } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";

type Item = Output<"create_item">["item"];

function Tick({ task, item, isOpen }: { task: string; item: Item; isOpen: boolean }) {
  const mayTick = useMay("update_item");
  const isDone = item.status === "done";
  const [isBusy, toggle] = useDeed({
    operation: "update_item",
    given: { task, item_id: item.id, status: isDone ? "pending" : "done" },
    done: null,
  });
  return (
    <input
      type="checkbox"
      checked={isDone}
      disabled={!isOpen || !mayTick}
      aria-disabled={isBusy}
      onChange={toggle}
    />
  );
}

export function Checklist({ task: { id: task, ended_at } }: { task: Task }) {
  const { items = [], auto_loop } = useRead("list_items", { task }).data ?? {};

  const isOpen = ended_at === null;
  if (items.length === 0 && !isOpen) return null;

  const doneCount = items.filter(({ status }) => status === "done").length;
  const addButton = isOpen && (
    <Action
      label="Add a checklist item"
      icon={Plus}
      look="icon"
      submit="Add"
      operation="create_item"
      given={{ task }}
      fields={[
        { name: "title", label: "Item" },
        { name: "is_acceptance_criterion", label: "It is an acceptance criterion" },
      ]}
      done={null}
    />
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
          <Tick task={task} item={item} isOpen={isOpen} />
          <span className="grow">
            {item.title} {item.status === "in_progress" && <Badge tone="accent">now</Badge>}
            {item.verification && (
              <span className="muted small hint">
                {item.verification.checks
                  .map(({ name, status }) => `${name}: ${words(status)}`)
                  .join(", ")}
              </span>
            )}
          </span>
        </label>
      ))}

      {isOpen && items.length > 0 && (
        <div className="row">
          <span className="grow muted">
            Auto-loop is {auto_loop?.enabled ? "on" : "off"}
            {auto_loop?.stopped_by && ` (${words(auto_loop.stopped_by)})`}.
          </span>
          {auto_loop?.is_ready ? (
            <Action
              label={auto_loop.enabled ? "Turn off" : "Turn on"}
              operation="set_auto_loop"
              given={{ task, enabled: !auto_loop.enabled }}
              done={auto_loop.enabled ? "Auto-loop is off." : "Auto-loop is on."}
            />
          ) : (
            <Action
              label="Mark ready"
              operation="mark_auto_loop_ready"
              given={{ task }}
              done="The checklist is ready."
            />
          )}
        </div>
      )}
    </Section>
  );
}
