import { Graph as Layout, layout } from "@dagrejs/dagre";
import { useMemo } from "react";
import { Link } from "wouter";
import type { Tone } from "./basics.tsx";

export interface GraphNode {
  readonly id: string;
  readonly title: string;
  readonly note: string;
  readonly tone: Tone;
  readonly href?: string | undefined;
  readonly needs: readonly string[];
}

const SIZE = { width: 168, height: 46 };
const MOST_NODES = 200;

function arrange(shape: readonly (readonly [string, readonly string[]])[]) {
  const graph = new Layout().setGraph({
    rankdir: "LR",
    nodesep: 12,
    ranksep: 44,
    marginx: 16,
    marginy: 16,
  });
  for (const [id] of shape) graph.setNode(id, { ...SIZE });
  for (const [id, needs] of shape) {
    for (const need of needs.filter((each) => graph.hasNode(each))) graph.setEdge(need, id, {});
  }
  layout(graph);

  const corner = (id: string) => ({
    left: graph.node(id).x - SIZE.width / 2,
    top: graph.node(id).y - SIZE.height / 2,
  });
  const edges = graph.edges().map(({ v, w }) => {
    const [from, to] = [graph.node(v), graph.node(w)];
    const [x1, x2] = [from.x + SIZE.width / 2, to.x - SIZE.width / 2];
    return `M${x1},${from.y} H${x2 - 44} C${x2 - 22},${from.y} ${x2 - 22},${to.y} ${x2},${to.y}`;
  });
  return { width: graph.graph().width, height: graph.graph().height, corner, edges };
}

/** What waits for what, from left to right. */
export function Graph({ label, nodes }: { label: string; nodes: readonly GraphNode[] }) {
  const shown = nodes.slice(0, MOST_NODES);
  // Only the shape is laid out again, not each change of status.
  const shape = JSON.stringify(shown.map(({ id, needs }) => [id, needs]));
  const { width, height, corner, edges } = useMemo(() => arrange(JSON.parse(shape)), [shape]);
  return (
    <>
      <div className="card graph" role="group" aria-label={label} tabIndex={0}>
        <div style={{ width, height }}>
          <svg className="edges" width={width} height={height} aria-hidden>
            <path d={edges.join(" ")} />
          </svg>
          {shown.map(({ id, title, note, tone, href }) => {
            const props = {
              className: "card graph-node",
              "data-tone": tone,
              title,
              style: { ...SIZE, ...corner(id) },
            };
            const content = (
              <>
                <strong className="clip">{title}</strong>
                <span className="clip muted">{note}</span>
              </>
            );
            return href ? (
              <Link key={id} href={href} {...props}>
                {content}
              </Link>
            ) : (
              <div key={id} {...props}>
                {content}
              </div>
            );
          })}
        </div>
      </div>
      {nodes.length > MOST_NODES && (
        <p className="muted small">
          The first {MOST_NODES} of {nodes.length} are drawn.
        </p>
      )}
    </>
  );
}
