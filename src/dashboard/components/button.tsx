import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type MouseEvent, useContext } from "react";
import { HasJustMoved } from "./steady-list.tsx";

export interface ButtonLook {
  readonly label: string;
  readonly icon?: LucideIcon;
  /** `icon` shows the icon alone, named by the label. */
  readonly look?: "primary" | "danger" | "quiet" | "icon";
}

interface ButtonProps extends ButtonLook {
  readonly isBusy?: boolean;
  /** The write that a press makes or offers. */
  readonly operation?: string;
  readonly opensDialog?: boolean;
  /** With none, it submits its form. */
  readonly onClick?: () => void;
}

export function Button({
  label,
  icon,
  look,
  isBusy,
  operation,
  opensDialog,
  onClick,
}: ButtonProps) {
  const name = look === "icon" ? label : undefined;
  const isInert = useContext(HasJustMoved) || isBusy;
  const Icon = isBusy ? LoaderCircle : icon;

  function press(event: MouseEvent): void {
    // The second click of a double click may land on a button that the first has brought there.
    if (isInert || event.detail > 1) event.preventDefault();
    else onClick?.();
  }
  return (
    <button
      type={onClick ? "button" : "submit"}
      className={`button ${look ?? ""}`}
      aria-label={name}
      title={name}
      aria-disabled={isInert}
      aria-haspopup={opensDialog ? "dialog" : undefined}
      data-busy={isBusy ? (icon ? "icon" : "label") : undefined}
      data-operation={operation}
      onClick={press}
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    >
      {Icon && <Icon />}
      {look !== "icon" && <span>{label}</span>}
    </button>
  );
}
