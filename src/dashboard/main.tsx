import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { forgetDrafts } from "./data/drafts.ts";
import { queryClient } from "./data/queries.ts";
import { openSession } from "./data/sign-in.ts";
import { SignedOut } from "./shell/signed-out.tsx";
import { applyTheme, storedTheme } from "./shell/theme.ts";
import "./styles/index.css";

applyTheme(storedTheme());

// A sign-in link pasted into a tab that is already at that path changes only the fragment.
window.addEventListener("hashchange", () => {
  if (location.pathname === "/sign-in") location.reload();
});

forgetDrafts();

const problem = await openSession();
createRoot(document.getElementById("root") ?? document.body).render(
  <QueryClientProvider client={queryClient}>
    {problem === undefined ? <App /> : <SignedOut problem={problem} />}
  </QueryClientProvider>,
);
