import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { Button } from "../components/button.tsx";
import { Sentence } from "../components/inline.tsx";
import { errorInPageWords } from "../components/wording.ts";

const SHOWN_MS = 6_000;
const SHOWN_WITH_CONTROL_MS = 15_000;
const MOST_SHOWN = 3;

interface News {
  readonly text: string;
  /** Bad news stays until it is closed. */
  readonly isBad?: boolean;
  readonly href?: string;
  readonly undo?: () => Promise<unknown>;
}

let show: (news: News) => void = () => undefined;
let count = 0;

export function announce(news: News): void {
  show(news);
}

export function announceError(error: unknown): void {
  announce({ text: errorInPageWords(error), isBad: true });
}

function Toast({ news: { text, isBad, href, undo }, close }: { news: News; close: () => void }) {
  function takeBack(): void {
    close();
    undo?.().then(() => announce({ text: "Undone." }), announceError);
  }
  const Icon = isBad ? CircleAlert : CircleCheck;
  return (
    <div className="toast row" role={isBad ? "alert" : undefined}>
      <Icon className="toned" data-tone={isBad ? "bad" : "good"} />
      <span className="grow plain-text">
        <Sentence text={text} />
      </span>
      {href && (
        <Link className="button" href={href} onClick={close}>
          Open
        </Link>
      )}
      {undo && <Button label="Undo" onClick={takeBack} />}
      <Button label="Dismiss" icon={X} look="icon" onClick={close} />
    </div>
  );
}

export function Toasts() {
  const [all, setAll] = useState<readonly (News & { id: number })[]>([]);
  const close = (id: number) => setAll((shown) => shown.filter((each) => each.id !== id));
  useEffect(() => {
    show = (news) => {
      const id = count++;
      setAll((shown) => [...shown, { ...news, id }].slice(-MOST_SHOWN));
      const ms = (news.href ?? news.undo) ? SHOWN_WITH_CONTROL_MS : SHOWN_MS;
      if (!news.isBad) setTimeout(() => close(id), ms);
    };
  }, []);
  return (
    <div className="toasts stack snug" aria-live="polite">
      {all.map((news) => (
        <Toast key={news.id} news={news} close={() => close(news.id)} />
      ))}
    </div>
  );
}
