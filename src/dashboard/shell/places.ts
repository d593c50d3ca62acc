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
import type { OperationName } from "../../contract/index.ts";
import { may } from "../acting/deed.ts";

export interface Place {
  readonly title: string;
  readonly href: string;
  readonly icon: LucideIcon;
  /** Other paths that belong to it. */
  readonly also?: string;
  /** Someone who may not read this is not offered the page. */
  readonly needs?: OperationName;
}

export const HOME: Place = { title: "Needs you", href: "/", icon: Inbox };
export const TASKS: Place = { title: "Tasks", href: "/tasks", icon: ListTodo, also: "/board" };
export const LEADS: Place = {
  title: "Leads and chats",
  href: "/leads",
  icon: MessagesSquare,
  also: "/chats",
};

const PLACES: readonly (readonly Place[])[] = [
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
    { title: "Insights", href: "/insights", icon: ChartColumn, needs: "get_statistics" },
    { title: "Machines", href: "/machines", icon: Server },
    { title: "Projects", href: "/projects", icon: FolderGit2 },
    { title: "Settings", href: "/settings", icon: Settings },
  ],
];

export function listPlaces(): Place[][] {
  return PLACES.map((section) => section.filter(({ needs }) => !needs || may(needs)));
}

export function isAt(path: string, { href, also }: Place): boolean {
  const first = `/${path.split("/")[1]}`;
  return first === href || first === also;
}
