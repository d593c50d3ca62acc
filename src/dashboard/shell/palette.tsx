import { Command } from "cmdk";
import { Plus, Search, SunMoon } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { Dialog } from "../components/dialog.tsx";
import { useRead } from "../data/queries.ts";
import { StateIcon } from "../tasks/marks.tsx";
import { PLACES } from "./places.ts";
import { switchTheme } from "./theme.ts";

const TASKS_SHOWN = 8;

export function Palette({ onClose, onNewTask }: { onClose: () => void; onNewTask: () => void }) {
  const [, navigate] = useLocation();
  const [query, setQuery] = useState("");
  const tasks = useRead("list_tasks", { limit: 200 }).data?.tasks ?? [];
  const matches = (text: string) => text.toLowerCase().includes(query.trim().toLowerCase());

  const go = (href: string) => () => {
    onClose();
    navigate(href);
  };
  const entries = [
    { key: "new", title: "New task", icon: <Plus />, run: onNewTask },
    ...PLACES.flat().map(({ title, href, icon: Icon }) => ({
      key: href,
      title,
      icon: <Icon />,
      run: go(href),
    })),
    { key: "theme", title: "Switch between light and dark", icon: <SunMoon />, run: switchTheme },
  ].filter(({ title }) => matches(title));
  const found = tasks
    .filter(({ name, id }) => matches(name) || id.startsWith(query))
    .slice(0, TASKS_SHOWN)
    .map(({ id, name, state }) => ({
      key: id,
      title: name,
      icon: <StateIcon state={state} />,
      run: go(`/tasks/${id}`),
    }));
  const search = {
    key: "search",
    title: `Search sessions for “${query}”`,
    icon: <Search />,
    run: go(`/search?q=${encodeURIComponent(query)}`),
  };

  return (
    <Dialog title="Go to" isLight onClose={onClose}>
      <Command label="Page, task or command" shouldFilter={false} loop>
        <Command.Input
          value={query}
          onValueChange={setQuery}
          placeholder="A page, a task or a command…"
        />
        <Command.List>
          {[...entries, ...found, ...(query.trim() ? [search] : [])].map(
            ({ key, title, icon, run }) => (
              <Command.Item key={key} value={key} onSelect={run}>
                {icon}
                <span className="clip">{title}</span>
              </Command.Item>
            ),
          )}
        </Command.List>
      </Command>
    </Dialog>
  );
}
