import { plural } from "../../contract/words.ts";
import { may } from "../acting/deed.ts";
import { FILES_FIELD } from "../acting/field.ts";
import { Form } from "../acting/form.tsx";
import { useRead } from "../data/queries.ts";

function Activity({ session }: { session: string }) {
  const current = useRead("get_session", { session }).data?.session;
  const isRunning = current?.status === "running";
  const waiting = current?.pending_messages
    ? `${plural(current.pending_messages, "message")} waiting`
    : "";
  return (
    <span className="grow row muted small" role="status">
      {isRunning && <i className="pulse" />}
      <span className="clip">{isRunning ? `Working on ${current.machine}` : waiting}</span>
    </span>
  );
}

/** `to` is a task, a chat or a lead. A queued task has no session yet, and keeps the message. */
export function Composer({
  to,
  session,
  isTask,
}: {
  to: string;
  session: string | null;
  isTask?: boolean;
}) {
  if (!may("send")) return null;
  return (
    <div className="composer">
      <Form
        submit="Send"
        operation="send"
        given={{ session: to }}
        fields={[
          {
            name: "message",
            label: "Message",
            placeholder: "Message the agent",
            rows: 2,
            place: "bare",
          },
          { ...FILES_FIELD, place: "aside" },
          isTask === true && { name: "scope_change", label: "Changes the scope", place: "aside" },
        ]}
        done={null}
        extra={session ? <Activity session={session} /> : <span className="grow" />}
      />
    </div>
  );
}
