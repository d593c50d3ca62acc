import { RefreshCw } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/feedback.tsx";

/** A page's script is gone after an upgrade, and unreachable while the server is away. */
export class Boundary extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    return (
      <Empty
        icon={RefreshCw}
        title="This page could not be shown"
        action={<Button label="Reload" onClick={() => location.reload()} />}
      >
        Sluice may have been upgraded since you opened it.
      </Empty>
    );
  }
}
