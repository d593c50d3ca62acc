import { Dialog as Base } from "@base-ui/react/dialog";
import { type LucideIcon, X } from "lucide-react";
import { type ReactNode, useContext, useRef, useState } from "react";
import { useWrite } from "../data/queries.ts";
import { Problem } from "./feedback.tsx";
import { Form, type FormProps } from "./form.tsx";
import { HasJustMoved } from "./steady-list.tsx";

interface DialogProps {
  readonly title: string;
  readonly onClose: () => void;
  /** A click outside closes it. Not for a form, which would lose what was typed. */
  readonly isLight?: boolean;
  readonly children: ReactNode;
}

export function Dialog({ title, onClose, isLight, children }: DialogProps) {
  const popup = useRef<HTMLDivElement>(null);
  const firstField = () =>
    popup.current?.querySelector<HTMLElement>("textarea, input, select:not(.filter)") ?? true;
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal={!isLight}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup className="dialog stack" ref={popup} initialFocus={firstField}>
          <div className="row">
            <Base.Title className="grow">{title}</Base.Title>
            <Base.Close className="button icon" aria-label="Close">
              <X />
            </Base.Close>
          </div>
          {children}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

export function FormDialog({
  title,
  onClose,
  ...form
}: FormProps & { title: string; onClose: () => void }) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form {...form} onDone={onClose} onCancel={onClose} />
    </Dialog>
  );
}

export interface ButtonProps {
  readonly label: string;
  readonly icon?: LucideIcon;
  /** `icon` shows the icon alone, named by the label. */
  readonly look?: "primary" | "danger" | "quiet" | "icon";
}

export function Button({
  label,
  icon: Icon,
  look,
  isBusy,
  onClick,
}: ButtonProps & { isBusy?: boolean; onClick: () => void }) {
  const name = look === "icon" ? label : undefined;
  const isInert = useContext(HasJustMoved) || isBusy;
  return (
    <button
      type="button"
      className={`button ${look ?? ""}`}
      aria-label={name}
      title={name}
      aria-disabled={isInert}
      onClick={isInert ? undefined : onClick}
    >
      {Icon && <Icon />}
      {look !== "icon" && label}
    </button>
  );
}

/** A button that opens a dialog. */
export function Opens({
  children,
  ...button
}: ButtonProps & { children: (close: () => void) => ReactNode }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setIsOpen(true)} />
      {isOpen && children(() => setIsOpen(false))}
    </>
  );
}

/** A button that opens a form. */
export function FormButton({
  label,
  icon,
  look,
  title = label,
  ...form
}: ButtonProps & FormProps & { title?: string }) {
  return (
    <Opens label={label} icon={icon} look={look}>
      {(close) => <FormDialog {...form} title={title} onClose={close} />}
    </Opens>
  );
}

/** A button that writes at once. It has no form to put a refusal beside, so that gets a dialog. */
export function Action({ run, ...button }: ButtonProps & { run: () => Promise<unknown> }) {
  const write = useWrite(run);
  return (
    <>
      <Button {...button} isBusy={write.isPending} onClick={() => write.mutate()} />
      {write.error && (
        <Dialog title={button.label} isLight onClose={write.reset}>
          <Problem error={write.error} />
        </Dialog>
      )}
    </>
  );
}
