import { plural } from "../../contract/words.ts";
import { Form, type Values } from "../components/form.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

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
  const send = (values: Values) =>
    call("send", {
      session: to,
      message: values.text("message"),
      scope_change: values.checked("scope_change") || undefined,
    });
  const extra = (
    <>
      {session ? <Activity session={session} /> : <span className="grow" />}
      {isTask && (
        <label
          className="row muted small nowrap"
          title="The reviewer will then expect this change too"
        >
          <input type="checkbox" name="scope_change" />
          Changes the scope
        </label>
      )}
    </>
  );
  return (
    <div className="composer">
      <Form submit="Send" onSubmit={send} onDone={(form) => form.reset()} extra={extra}>
        <textarea
          className="field"
          name="message"
          aria-label="Message"
          placeholder="Message the agent"
          rows={2}
          required
        />
      </Form>
    </div>
  );
}
