import { MessagesSquare } from "lucide-react";
import { useLayoutEffect } from "react";
import type { TranscriptItem } from "../../client/index.ts";
import { Empty, Loaded } from "../components/feedback.tsx";
import { useVirtualRows, VirtualList } from "../components/virtual-list.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { Item } from "./item.tsx";
import { type Tail, useItems, useTail } from "./use-transcript.ts";

/** How far a tool's result may lie from its call, with parallel calls between, to be folded into it. */
const CALL_SPAN = 12;

function findPartner(item: TranscriptItem, itemAt: (id: number) => TranscriptItem | undefined) {
  if (item.call === undefined) return undefined;
  const direction = item.kind === "tool" ? 1 : -1;
  const nearby = Array.from({ length: CALL_SPAN }, (_, step) =>
    itemAt(item.id + direction * (step + 1)),
  );
  return nearby.find((other) => other?.call === item.call && other?.kind !== item.kind);
}

function Items({ session, tail }: { session: string; tail: Tail }) {
  const target = Number(useParameter("item")[0]);
  const saved = useRead("list_bookmarks", { session }).data?.bookmarks ?? [];
  const rows = useVirtualRows({
    count: tail.total,
    rowHeight: 36,
    paddingStart: 12,
    paddingEnd: 16,
    anchorTo: "end",
    followOnAppend: true,
    scrollEndThreshold: 60,
  });
  const { virtualizer } = rows;
  const itemAt = useItems(
    session,
    tail,
    virtualizer.getVirtualIndexes().map((index) => index + 1),
  );

  useLayoutEffect(() => {
    if (target > 0) virtualizer.scrollToIndex(target - 1, { align: "center" });
    else virtualizer.scrollToEnd();
  }, [virtualizer, target]);

  return (
    <VirtualList rows={rows} label="Transcript">
      {(index) => {
        const item = itemAt(index + 1);
        if (item === undefined) return <div className="item unloaded" />;
        const partner = findPartner(item, itemAt);
        if (item.kind === "tool_result" && partner) return null;
        return (
          <Item
            session={session}
            item={item}
            result={partner}
            saved={saved}
            isTarget={item.id === target}
          />
        );
      }}
    </VirtualList>
  );
}

export function NothingSaid() {
  return (
    <div className="page-body">
      <Empty icon={MessagesSquare} title="Nothing has been said yet">
        What the agent says and does appears here as it happens.
      </Empty>
    </div>
  );
}

export function Transcript({ session }: { session: string }) {
  return (
    <Loaded query={useTail(session)}>
      {(tail) =>
        tail.total === 0 ? <NothingSaid /> : <Items key={session} session={session} tail={tail} />
      }
    </Loaded>
  );
}
