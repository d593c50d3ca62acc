import {
  Bookmark,
  Brain,
  ChartColumn,
  FolderGit2,
  GitBranch,
  GitMerge,
  Inbox,
  Layers,
  ListTodo,
  type LucideIcon,
  MessagesSquare,
  Repeat,
  Search,
  Server,
  Settings,
} from "lucide-react";

export interface Place {
  readonly title: string;
  readonly href: string;
  readonly icon: LucideIcon;
  /** Other paths that belong to it. */
  readonly also?: string;
}

export const HOME: Place = { title: "Needs you", href: "/", icon: Inbox };
export const TASKS: Place = { title: "Tasks", href: "/tasks", icon: ListTodo, also: "/board" };
export const LEADS: Place = {
  title: "Leads and chats",
  href: "/leads",
  icon: MessagesSquare,
  also: "/chats",
};

export const PLACES: readonly (readonly Place[])[] = [
  [HOME, TASKS, { title: "Merge train", href: "/train", icon: GitMerge }, LEADS],
  [
    { title: "Batches", href: "/batches", icon: Layers },
    { title: "Stacks", href: "/stacks", icon: GitBranch },
    { title: "Recipes", href: "/recipes", icon: Repeat },
  ],
  [
    { title: "Search", href: "/search", icon: Search },
    { title: "Bookmarks", href: "/bookmarks", icon: Bookmark },
    { title: "Memory", href: "/memory", icon: Brain },
  ],
  [
    { title: "Insights", href: "/insights", icon: ChartColumn },
    { title: "Machines", href: "/machines", icon: Server },
    { title: "Projects", href: "/projects", icon: FolderGit2 },
    { title: "Settings", href: "/settings", icon: Settings },
  ],
];

export function isAt(path: string, { href, also }: Place): boolean {
  const first = `/${path.split("/")[1]}`;
  return first === href || first === also;
}
