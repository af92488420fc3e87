import { views } from "../api/views";
import { Fragment, h } from "../dom/jsx";
import { count } from "../format";
import { Card, Empty, Legend } from "../components/basics";
import { Choice, TextFilter } from "../components/filters";
import { amend } from "../route";
import { definePage } from "../shell/page";
import { cellSizes } from "../topology/layout";
import { NodeMap, zoomMap } from "../topology/map";
import { GangsPanel, HealthPanel, NodePanel, RanksPanel } from "../topology/panels";
import { buildTopology } from "../topology/model";

function legend(coloring: string | undefined): Record<string, string> {
  const signs = {
    reserved: "Reserved",
    closed: "Cordoned or tainted",
    failing: "Sick or not ready",
  };
  if (coloring === "health") return { ready: "Ready", ...signs };
  if (coloring === "use") return { use: "In use", idle: "Free", ...signs };
  return { idle: "Idle", other: "Other work", ...signs };
}

const Zoom = () => (
  <div class="choice" role="group" aria-label="Zoom">
    <button aria-label="Zoom out" on={{ click: () => zoomMap(-1) }}>
      −
    </button>
    <button on={{ click: () => amend({ size: "" }) }}>Fit</button>
    <button aria-label="Zoom in" on={{ click: () => zoomMap(1) }}>
      +
    </button>
  </div>
);

export const topology = definePage({
  title: () => "Topology",
  views: ({ query: { labelSelector } }) => ({ list: views.nodes({ labelSelector }) }),
  controls: () => (
    <>
      <TextFilter parameter="labelSelector" label="Label selector" />
      <Choice
        parameter="color"
        label="Color by"
        options={[
          ["", "Gangs"],
          ["use", "Use"],
          ["health", "Health"],
        ]}
      />
      <Zoom />
    </>
  ),
  body: ({ list }, { query }) => {
    const model = buildTopology(list.items);
    const lit = model.gangs.get(query.workload ?? "");
    const selected = list.items.findIndex(({ name }) => name === query.node);
    const node = list.items[selected];
    return (
      <div class="topology">
        <Card title={count(list.total, "node")} aside={<Legend labels={legend(query.color)} />}>
          {list.total === 0 ? (
            <Empty>There are no such nodes.</Empty>
          ) : (
            <NodeMap
              topology={model}
              coloring={query.color}
              lit={lit}
              selected={node && selected}
              size={cellSizes.find((size) => size === Number(query.size))}
            />
          )}
          <footer>
            A cell is a node, and its number a rank. <kbd>←</kbd> <kbd>↑</kbd> <kbd>↓</kbd>{" "}
            <kbd>→</kbd> move, <kbd>Enter</kbd> lights up a gang, <kbd>Esc</kbd> clears.
          </footer>
        </Card>
        <aside class="stack">
          <div aria-live="polite">{node && <NodePanel node={node} levels={list.levels} />}</div>
          {query.workload && <RanksPanel id={query.workload} topology={model} />}
          <GangsPanel gangs={[...model.gangs.values()]} lit={lit} />
          <HealthPanel nodes={model.unhealthy} />
        </aside>
      </div>
    );
  },
});
