import { Menu } from "@base-ui/react/menu";
import { Ellipsis } from "lucide-react";
import { useState } from "react";
import type { OperationName } from "../../client/index.ts";
import { ActionDialog, type ActionSpec } from "./action.tsx";
import { isDestructive, may } from "./deed.ts";

export type MenuAction<Name extends OperationName = OperationName> = {
  [Each in Name]: ActionSpec<Each>;
}[Name];

export type MenuActions = readonly (MenuAction | false)[];

function Chosen<Name extends OperationName>(props: {
  action: MenuAction<Name>;
  onClose: () => void;
}) {
  return <ActionDialog<Name> {...props.action} onClose={props.onClose} />;
}

/** The rarer controls of something. Each is explained and confirmed in a dialog. */
export function ActionMenu({ label, actions }: { label: string; actions: MenuActions }) {
  const [chosen, setChosen] = useState<MenuAction>();
  const offered = actions.filter((each) => each !== false).filter((each) => may(each.operation));
  return (
    <>
      {offered.length > 0 && (
        <Menu.Root>
          <Menu.Trigger className="button icon" aria-label={label}>
            <Ellipsis />
          </Menu.Trigger>
          <Menu.Portal>
            <Menu.Positioner className="menu-positioner" align="end" sideOffset={4}>
              <Menu.Popup className="menu">
                {offered.map((action) => (
                  <Menu.Item
                    key={action.label}
                    className={isDestructive(action.operation) ? "toned" : undefined}
                    data-tone="bad"
                    data-operation={action.operation}
                    onClick={() => setChosen(action)}
                  >
                    {action.label}
                  </Menu.Item>
                ))}
              </Menu.Popup>
            </Menu.Positioner>
          </Menu.Portal>
        </Menu.Root>
      )}
      {chosen && (
        <Chosen
          action={offered.find((each) => each.label === chosen.label) ?? chosen}
          onClose={() => setChosen(undefined)}
        />
      )}
    </>
  );
}
