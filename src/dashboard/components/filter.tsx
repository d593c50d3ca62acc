/** Values, or values with the words that stand for them. */
export type Choices = readonly string[] | Readonly<Record<string, string>>;

export function entriesOf(choices: Choices): [value: string, title: string][] {
  return Array.isArray(choices)
    ? choices.map((each: string) => [each, each])
    : Object.entries(choices);
}

export function Options({ entries }: { entries: readonly (readonly [string, string])[] }) {
  return entries.map(([value, title]) => (
    <option key={value} value={value}>
      {title}
    </option>
  ));
}

/** A select that acts at once, for a toolbar. */
export function Filter({
  label,
  choices,
  value = "",
  onChange,
}: {
  label: string;
  choices: Choices;
  value: string | undefined;
  onChange: (value: string) => void;
}) {
  return (
    <select
      className="filter"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    >
      <Options entries={entriesOf(choices)} />
    </select>
  );
}
