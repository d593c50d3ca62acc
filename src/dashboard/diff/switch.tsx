interface SwitchProps<Value extends string> {
  readonly label: string;
  readonly options: Readonly<Record<Value, string>>;
  readonly chosen: Value;
  readonly onChoose: (value: Value) => void;
}

/** A few buttons, one of which is pressed. */
export function Switch<Value extends string>(props: SwitchProps<Value>) {
  const { label, options, chosen, onChoose } = props;
  const buttons = [];
  for (const value in options) {
    buttons.push(
      <button
        key={value}
        type="button"
        aria-pressed={value === chosen}
        onClick={() => onChoose(value)}
      >
        {options[value]}
      </button>,
    );
  }
  return (
    <div className="diff-switch" role="group" aria-label={label}>
      {buttons}
    </div>
  );
}
