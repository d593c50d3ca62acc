import { Command } from "cmdk";
import { Columns3, FolderGit2, MessagesSquare, Plus, Search, SunMoon } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { may } from "../acting/deed.ts";
import { Dialog } from "../components/dialog.tsx";
import { useRead } from "../data/queries.ts";
import { StateIcon } from "../tasks/marks.tsx";
import { listPlaces } from "./places.ts";
import { switchTheme } from "./theme.ts";

const SHOWN_OF_A_KIND = 8;

interface Entry {
  readonly title: string;
  readonly icon: ReactNode;
  /** An address to go to, or something to do. */
  readonly to: string | (() => void);
  readonly kind?: string;
}

function useEntries(query: string, onNewTask: () => void): Entry[] {
  const tasks = useRead("list_tasks", { limit: 200 }).data?.tasks ?? [];
  const projects = useRead("list_projects", {}).data?.projects ?? [];
  const leads = useRead("list_leads", {}).data?.leads ?? [];
  const chats = useRead("list_chats", {}).data?.chats ?? [];
  const wanted = query.trim().toLowerCase();
  const matches = ({ title, to }: Entry) =>
    title.toLowerCase().includes(wanted) || String(to).startsWith(`/tasks/${wanted}`);
  const some = (kind: string, entries: Entry[]) =>
    entries
      .filter(matches)
      .slice(0, SHOWN_OF_A_KIND)
      .map((entry) => ({ ...entry, kind }));

  const pages: Entry[] = [
    ...(may("start_task") ? [{ title: "New task", icon: <Plus />, to: onNewTask }] : []),
    ...listPlaces()
      .flat()
      .map(({ title, href, icon: Icon }) => ({ title, icon: <Icon />, to: href })),
    { title: "Board", icon: <Columns3 />, to: "/board" },
    { title: "Switch between light and dark", icon: <SunMoon />, to: switchTheme },
  ];
  const search = {
    title: `Search sessions for “${query}”`,
    icon: <Search />,
    to: `/search?q=${encodeURIComponent(query)}`,
  };
  const talk = <MessagesSquare />;
  return [
    ...pages.filter(matches),
    ...some(
      "Project",
      projects.map(({ id, name }) => ({
        title: name,
        icon: <FolderGit2 />,
        to: `/projects/${id}`,
      })),
    ),
    ...some(
      "Lead",
      leads.map(({ kind, title }) => ({ title, icon: talk, to: `/leads/${kind}` })),
    ),
    ...some(
      "Task",
      tasks.map(({ id, name, state }) => ({
        title: name,
        icon: <StateIcon state={state} />,
        to: `/tasks/${id}`,
      })),
    ),
    ...some(
      "Chat",
      chats.map(({ id, name }) => ({ title: name, icon: talk, to: `/chats/${id}` })),
    ),
    ...(wanted ? [search] : []),
  ];
}

export function Palette({ onClose, onNewTask }: { onClose: () => void; onNewTask: () => void }) {
  const [query, setQuery] = useState("");
  const entries = useEntries(query, onNewTask);
  const hasLeft = useRef(false);

  function choose({ to }: Entry): void {
    if (typeof to !== "string") return to();
    hasLeft.current = true;
    onClose();
    navigate(to);
  }
  const focusAfter = () => (hasLeft.current ? document.getElementById("main") : null);

  return (
    <Dialog title="Go to" isLight onClose={onClose} focusAfter={focusAfter}>
      <Command label="Page, task or command" shouldFilter={false} loop>
        <Command.Input
          value={query}
          onValueChange={setQuery}
          placeholder="A page, a task, a project, a lead…"
        />
        <Command.List>
          {entries.map((entry) => {
            const key = typeof entry.to === "string" ? entry.to : entry.title;
            return (
              <Command.Item key={key} value={key} onSelect={() => choose(entry)}>
                {entry.icon}
                <span className="grow clip">{entry.title}</span>
                <span className="muted small">{entry.kind}</span>
              </Command.Item>
            );
          })}
        </Command.List>
      </Command>
    </Dialog>
  );
}
