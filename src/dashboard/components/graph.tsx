import { Graph as Layout, layout } from "@dagrejs/dagre";
import { useMemo } from "react";
import { Link } from "wouter";
import type { Tone } from "./inline.tsx";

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

interface Point {
  readonly x: number;
  readonly y: number;
}

function curveThrough(start: Point, points: readonly Point[]): string {
  const curves = points.map(({ x, y }, index) => {
    const before = points[index - 1] ?? start;
    const middle = (before.x + x) / 2;
    return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
  });
  return `M${start.x},${start.y} ${curves.join(" ")}`;
}

function arrange(shape: readonly (readonly [string, readonly string[]])[]) {
  const graph = new Layout().setGraph({
    rankdir: "LR",
    nodesep: 12,
    ranksep: 56,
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
  const edges = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    // The layout's inner points lead an edge around the nodes that it passes.
    const inner: Point[] = graph.edge(edge).points.slice(1, -1);
    return curveThrough({ x: from.x + SIZE.width / 2, y: from.y }, [
      ...inner,
      { x: to.x - SIZE.width / 2, y: to.y },
    ]);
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
