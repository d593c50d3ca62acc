import { CopyLine } from "../components/inline.tsx";
import logo from "../logo.svg";

export function SignedOut({ problem }: { problem: string }) {
  return (
    <main className="centered">
      <div className="empty">
        <img src={logo} alt="" width={44} height={44} />
        <h1>Sign in to Sluice</h1>
        <p className="muted">
          {problem} Run this in a terminal, and follow the link that it prints.
        </p>
        <CopyLine text="sluice open" />
      </div>
    </main>
  );
}
