import { Command, LogOut, Menu, Plus, SunMoon } from "lucide-react";
import { Link, useLocation } from "wouter";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { may } from "../acting/deed.ts";
import { Button } from "../components/button.tsx";
import { Filter } from "../components/filter.tsx";
import { forgetDrafts } from "../data/drafts.ts";
import { hrefIn, signedIn, signOut } from "../data/signed-in.ts";
import { useNeeds } from "../data/use-needs.ts";
import { HOME, isAt, LEADS, listPlaces, type Place, TASKS } from "./places.ts";
import { switchTheme } from "./theme.ts";
import logo from "../logo.svg";

export type Overlay = "palette" | "new-task" | "menu";

interface Props {
  readonly open: (overlay: Overlay) => void;
}

function NeedsCount() {
  const { total } = useNeeds();
  return total > 0 && <span className="count">{total}</span>;
}

function PlaceLink({
  place,
  title = place.title,
  onClick,
}: {
  place: Place;
  title?: string;
  onClick?: () => void;
}) {
  const [path] = useLocation();
  return (
    <Link href={place.href} aria-current={isAt(path, place) ? "page" : undefined} onClick={onClick}>
      <place.icon />
      <span className="grow">{title}</span>
      {place === HOME && <NeedsCount />}
    </Link>
  );
}

async function leave(): Promise<Output<"sign_out">> {
  forgetDrafts(Number.POSITIVE_INFINITY);
  await signOut();
  return { ok: true };
}

export function Navigation({ onLeave }: { onLeave?: () => void }) {
  const { me, workspaces } = signedIn();
  const { name, role, workspace } = me;
  return (
    <>
      <nav className="navigation" aria-label="Pages">
        {listPlaces().map((section) => (
          <div key={section[0]?.href}>
            {section.map((place) => (
              <PlaceLink key={place.href} place={place} onClick={onLeave} />
            ))}
          </div>
        ))}
      </nav>
      {workspaces.length > 1 && (
        <Filter
          label="Switch workspace"
          choices={workspaces}
          value={workspace}
          onChange={(chosen) => location.assign(hrefIn(chosen, "/"))}
        />
      )}
      <div className="row account">
        <span className="grow clip muted small" title={name}>
          {me.person === null ? `Signed in as ${role}` : name}
        </span>
        <Button
          label="Switch between light and dark"
          icon={SunMoon}
          look="icon"
          onClick={switchTheme}
        />
        <Action
          label="Sign out"
          icon={LogOut}
          look="icon"
          operation="sign_out"
          explanation="This browser forgets every workspace, and all that you typed and did not send. To come back, you need a new sign-in link."
          send={leave}
          done={null}
        />
      </div>
    </>
  );
}

export function Sidebar({ open }: Props) {
  return (
    <aside className="sidebar" aria-label="Workspace">
      <div className="brand row">
        <img src={logo} alt="" width={22} height={22} />
        Sluice
        {signedIn().workspaces.length === 1 && (
          <span className="clip muted">{signedIn().me.workspace}</span>
        )}
      </div>
      <div className="row">
        {may("start_task") && (
          <button type="button" className="button grow start" onClick={() => open("new-task")}>
            <Plus />
            <span className="grow">New task</span>
            <kbd aria-hidden>C</kbd>
          </button>
        )}
        <Button
          label="Command palette (Ctrl+K)"
          icon={Command}
          look="icon"
          onClick={() => open("palette")}
        />
      </div>
      <Navigation />
    </aside>
  );
}

export function TabBar({ open }: Props) {
  return (
    <nav className="tab-bar" aria-label="Main pages">
      <PlaceLink place={HOME} />
      <PlaceLink place={TASKS} />
      {may("start_task") && (
        <button type="button" onClick={() => open("new-task")}>
          <Plus />
          New task
        </button>
      )}
      <PlaceLink place={LEADS} title="Leads" />
      <button type="button" onClick={() => open("menu")}>
        <Menu />
        More
      </button>
    </nav>
  );
}
