import { Dialog as Base } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button, type ButtonLook } from "./button.tsx";
import { HasJustMoved } from "./steady-list.tsx";

interface DialogProps {
  readonly title: string;
  readonly onClose: () => void;
  /** A click outside closes it. Not for a form, where that is mostly a slip. */
  readonly isLight?: boolean;
  /** Where the focus goes when it closes, if not back to where it was. */
  readonly focusAfter?: () => HTMLElement | null;
  readonly children: ReactNode;
}

export function Dialog({ title, onClose, isLight, focusAfter, children }: DialogProps) {
  const popup = useRef<HTMLDivElement>(null);
  const firstField = () =>
    popup.current?.querySelector<HTMLElement>("textarea, input, select:not(.filter)") ?? true;
  function handOverFocus(): boolean {
    const next = focusAfter?.();
    // Left to itself, the library would pick the first control of the page that is going away.
    if (next) setTimeout(() => next.focus());
    return !next;
  }
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal={!isLight}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup
          className="dialog stack"
          ref={popup}
          initialFocus={firstField}
          finalFocus={handOverFocus}
        >
          <div className="row">
            <Base.Title className="grow">{title}</Base.Title>
            <Base.Close className="button icon" aria-label="Close">
              <X />
            </Base.Close>
          </div>
          <HasJustMoved value={false}>{children}</HasJustMoved>
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

/** A button that opens a dialog. */
export function Opens({
  children,
  ...button
}: ButtonLook & { operation?: string; children: (close: () => void) => ReactNode }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Button {...button} opensDialog onClick={() => setIsOpen(true)} />
      {isOpen && children(() => setIsOpen(false))}
    </>
  );
}
