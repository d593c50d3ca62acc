import { X } from "lucide-react";
import { useEffect } from "react";
import { Action } from "../acting/action.tsx";
import { Meter, type Tone } from "../components/inline.tsx";
import { useRead } from "../data/queries.ts";

const SUCCESS_SHOWN_MS = 5_000;
const TONES: Record<string, Tone> = { succeeded: "good", failed: "bad", interrupted: "warn" };

export function Bars({ session }: { session: string }) {
  const { data, refetch } = useRead(
    "list_visible_bars",
    {},
    { topics: ["workspace", "progress_changed"] },
  );
  const bars = data?.items.filter((bar) => bar.session === session) ?? [];

  // A success hides with time, and no event says so.
  const hasSuccess = bars.some(({ status }) => status === "succeeded");
  useEffect(() => {
    const timer = hasSuccess ? setInterval(() => void refetch(), SUCCESS_SHOWN_MS) : undefined;
    return () => clearInterval(timer);
  }, [hasSuccess, refetch]);

  if (bars.length === 0) return null;
  return (
    <ul className="bars" aria-label="Progress">
      {bars.map(({ id, label, step, status, current, total }) => (
        <li key={id} className="row">
          <div className="grow stack tight">
            <div className="row small">
              <strong className="clip">{label}</strong>
              <span className="grow clip muted">
                {status === "running" ? step : [status, step].filter(Boolean).join(": ")}
              </span>
              {total !== null && (
                <span className="muted nowrap">
                  {current} of {total}
                </span>
              )}
            </div>
            <Meter
              label={label}
              value={current ?? (status === "running" ? undefined : 1)}
              max={total ?? 1}
              tone={TONES[status]}
            />
          </div>
          <Action
            label={`Dismiss ${label}`}
            icon={X}
            look="icon"
            operation="dismiss_progress_bar"
            given={{ session, progress_id: id }}
            done={null}
          />
        </li>
      ))}
    </ul>
  );
}
