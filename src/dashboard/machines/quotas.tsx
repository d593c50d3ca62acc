import { words } from "../../client/format.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { Meter, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";

export function Quotas() {
  const accounts = useRead("list_accounts", {}, { everyMs: 60 * SECOND_MS }).data?.accounts ?? [];
  const windows = accounts.flatMap(({ account, windows }) =>
    windows.map((window) => ({ account, ...window })),
  );
  if (windows.length === 0) return null;
  return (
    <Section title="Usage limits">
      <ul className="card rows">
        {windows.map(({ account, name, used, resets_at }) => (
          <li key={account + name} className="stack tight">
            <div className="row">
              <span className="grow clip">
                <strong>{account}</strong> <span className="muted">{words(name)}</span>
              </span>
              <span className="nowrap">{Math.round(used * 100)}%</span>
              {resets_at !== null && (
                <span className="muted small nowrap">
                  resets <Time at={resets_at} />
                </span>
              )}
            </div>
            <Meter
              label={`${account}, ${words(name)}`}
              value={used}
              tone={used >= 0.9 ? "bad" : "accent"}
            />
          </li>
        ))}
      </ul>
    </Section>
  );
}
