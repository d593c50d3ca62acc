import { Search } from "lucide-react";
import { Suspense, useLayoutEffect, useState } from "react";
import { useLocation } from "wouter";
import { may } from "./acting/deed.ts";
import { Toasts } from "./acting/toasts.tsx";
import { Button } from "./components/button.tsx";
import { Dialog } from "./components/dialog.tsx";
import { Loading } from "./components/feedback.tsx";
import { Routes } from "./routes.tsx";
import { Banners } from "./shell/banners.tsx";
import { Boundary } from "./shell/boundary.tsx";
import { Navigation, type Overlay, Sidebar, TabBar } from "./shell/navigation.tsx";
import { Palette } from "./shell/palette.tsx";
import { NewTaskDialog } from "./tasks/new-task.tsx";

function overlayFor(event: KeyboardEvent): Overlay | undefined {
  const hasModifier = event.metaKey || event.ctrlKey;
  const isWithin = (selector: string) =>
    event.target instanceof Element && event.target.closest(selector) !== null;
  if (isWithin("[role=dialog]")) return undefined;
  if (hasModifier) return event.key === "k" ? "palette" : undefined;
  if (event.altKey || isWithin("input, textarea, select, [role=menu]")) return undefined;
  if (event.key === "/") return "palette";
  return event.key === "c" && may("start_task") ? "new-task" : undefined;
}

export function App() {
  const [path] = useLocation();
  const [overlay, setOverlay] = useState<Overlay>();
  const close = () => setOverlay(undefined);

  // Before the first paint, so that no key is lost.
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const wanted = overlayFor(event);
      if (wanted === undefined) return;
      event.preventDefault();
      setOverlay(wanted);
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <div className="shell">
      <a className="skip-link button" href="#main">
        Skip to the page
      </a>
      <Sidebar open={setOverlay} />
      <main id="main" tabIndex={-1}>
        <Banners />
        <Boundary key={path.split("/").slice(0, 3).join("/")}>
          <Suspense fallback={<Loading />}>
            <Routes />
          </Suspense>
        </Boundary>
      </main>
      <TabBar open={setOverlay} />
      <Toasts />
      {overlay === "palette" && (
        <Palette onClose={close} onNewTask={() => setOverlay("new-task")} />
      )}
      {overlay === "new-task" && <NewTaskDialog onClose={close} />}
      {overlay === "menu" && (
        <Dialog title="Sluice" isLight onClose={close}>
          <Button
            label="Find a page or a task"
            icon={Search}
            onClick={() => setOverlay("palette")}
          />
          <Navigation onLeave={close} />
        </Dialog>
      )}
    </div>
  );
}
