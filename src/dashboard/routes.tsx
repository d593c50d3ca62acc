import { Compass } from "lucide-react";
import { type ComponentType, lazy } from "react";
import { Link, Route, Switch } from "wouter";
import { Empty } from "./components/feedback.tsx";
import { Page } from "./components/page.tsx";
import { HomePage } from "./home/page.tsx";

/** Each page but the first is fetched when it is first opened. */
function page<Name extends string>(load: () => Promise<Record<Name, ComponentType>>, name: Name) {
  return lazy(async () => ({ default: (await load())[name] }));
}

const ROUTES: Record<string, ComponentType> = {
  "/": HomePage,
  "/tasks": page(() => import("./tasks/list.tsx"), "TaskListPage"),
  "/board": page(() => import("./tasks/board.tsx"), "BoardPage"),
  "/tasks/:id/:tab?": page(() => import("./task/page.tsx"), "TaskPage"),
  "/attempts/:id": page(() => import("./task/attempts.tsx"), "AttemptsPage"),
  "/train": page(() => import("./train/page.tsx"), "TrainPage"),
  "/batches": page(() => import("./batches/page.tsx"), "BatchesPage"),
  "/stacks": page(() => import("./pages/stacks.tsx"), "StacksPage"),
  "/leads": page(() => import("./leads/list.tsx"), "LeadsPage"),
  "/leads/:kind/:tab?": page(() => import("./leads/lead.tsx"), "LeadPage"),
  "/chats/:id": page(() => import("./leads/chat.tsx"), "ChatPage"),
  "/recipes": page(() => import("./recipes/page.tsx"), "RecipesPage"),
  "/search": page(() => import("./pages/search.tsx"), "SearchPage"),
  "/bookmarks": page(() => import("./pages/bookmarks.tsx"), "BookmarksPage"),
  "/memory": page(() => import("./pages/memory.tsx"), "MemoryPage"),
  "/insights": page(() => import("./pages/insights.tsx"), "InsightsPage"),
  "/machines": page(() => import("./machines/page.tsx"), "MachinesPage"),
  "/projects": page(() => import("./projects/list.tsx"), "ProjectsPage"),
  "/projects/:id": page(() => import("./projects/project.tsx"), "ProjectPage"),
  "/settings": page(() => import("./settings/page.tsx"), "SettingsPage"),
};

export function Routes() {
  return (
    <Switch>
      {Object.entries(ROUTES).map(([path, Content]) => (
        <Route key={path} path={path}>
          <Content />
        </Route>
      ))}
      <Route>
        <Page title="Not found">
          <Empty icon={Compass} title="There is no page here">
            <Link href="/">See what needs you</Link> instead.
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}
