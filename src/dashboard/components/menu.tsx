import { Menu } from "@base-ui/react/menu";
import { Ellipsis } from "lucide-react";
import { type ReactNode, useState } from "react";
import { FormDialog } from "./dialog.tsx";
import type { Values } from "./form.tsx";

export interface MenuAction {
  readonly label: string;
  /** What it will do, said before it is done. */
  readonly explanation: string;
  readonly fields?: ReactNode;
  readonly isDangerous?: boolean;
  readonly run: (values: Values) => Promise<unknown>;
}

/** The rarer controls of something. Each is explained and confirmed in a dialog. */
export function ActionMenu({
  label,
  actions,
}: {
  label: string;
  actions: readonly (MenuAction | false)[];
}) {
  const [chosen, setChosen] = useState<MenuAction>();
  return (
    <>
      <Menu.Root>
        <Menu.Trigger className="button icon" aria-label={label}>
          <Ellipsis />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Positioner className="menu-positioner" align="end" sideOffset={4}>
            <Menu.Popup className="menu">
              {actions
                .filter((action) => action !== false)
                .map((action) => (
                  <Menu.Item
                    key={action.label}
                    className={action.isDangerous ? "toned" : undefined}
                    data-tone="bad"
                    onClick={() => setChosen(action)}
                  >
                    {action.label}
                  </Menu.Item>
                ))}
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
      {chosen && (
        <FormDialog
          title={chosen.label}
          submit={chosen.label}
          isDangerous={chosen.isDangerous}
          onSubmit={chosen.run}
          onClose={() => setChosen(undefined)}
        >
          <p className="field muted">{chosen.explanation}</p>
          {chosen.fields}
        </FormDialog>
      )}
    </>
  );
}
