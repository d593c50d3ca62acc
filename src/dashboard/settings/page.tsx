import { may } from "../acting/deed.ts";
import { Loaded } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { Alerts } from "./alerts.tsx";
import { SettingsCard } from "./card.tsx";
import { Controls } from "./controls.tsx";
import { People } from "./people.tsx";
import { WORKSPACE_FORM } from "./precomputed.ts";
import { Tokens } from "./tokens.tsx";

export function SettingsPage() {
  return (
    <Page title="Settings" layout="narrow">
      <Loaded query={useRead("get_workspace", {})}>
        {(workspace) => (
          <>
            <Controls workspace={workspace} />
            {WORKSPACE_FORM.map((section) => (
              <SettingsCard
                key={section.title}
                {...section}
                operation="update_settings"
                current={workspace.settings}
              />
            ))}
            {may("list_alert_channels") && <Alerts />}
            <People />
            {may("list_tokens") && <Tokens />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
