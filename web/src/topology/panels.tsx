// The panels beside the map, which give its content as text.

import type { ClusterNode, Health } from "../api/types";
import { h, type Child } from "../dom/jsx";
import { count, number } from "../format";
import { Badge, Card, Empty, Facts, type Tone } from "../components/basics";
import { explanationLink, idOf, linkWith } from "../route";
import type { Gang, TopologyModel } from "./model";

const mostGangs = 12;
const mostNodes = 64;

const tones: Record<Health, Tone> = {
  Ready: "good",
  Cordoned: "warning",
  Tainted: "warning",
  NotReady: "bad",
  Sick: "bad",
};

const HealthBadge = ({ health }: { health: Health }) => (
  <Badge tone={tones[health]}>{health}</Badge>
);

const NodeLink = ({ name }: { name: string }) => <a href={linkWith({ node: name })}>{name}</a>;

function Roll<Item>(props: { items: Item[]; most: number; row: (item: Item) => Child }) {
  const { items, most, row } = props;
  return (
    <ul class="roll">
      {items.slice(0, most).map(row)}
      {items.length > most && <li class="muted">and {number(items.length - most)} more</li>}
    </ul>
  );
}

export function NodePanel({ node, levels }: { node: ClusterNode; levels: string[] }) {
  const domains = node.path.map((domain, depth): [string, string] => [
    levels[depth]?.split("/").at(-1) ?? "",
    domain,
  ]);
  const facts = {
    Note: node.note,
    GPUs: `${number(node.freeGpus)} of ${number(node.gpus)} free`,
    Reserved: node.reserved && "For waiting work",
    ...Object.fromEntries(domains),
  };
  return (
    <Card title={node.name} aside={<HealthBadge health={node.health} />}>
      <Facts facts={facts} />
      <Roll
        items={node.pods}
        most={mostNodes}
        row={(pod) => (
          <li>
            {pod.name ? (
              <a href={explanationLink(pod)}>{idOf(pod)}</a>
            ) : (
              <span>Another team's work</span>
            )}
            <small>rank {pod.rank}</small>
          </li>
        )}
      />
    </Card>
  );
}

export function RanksPanel({ id, topology }: { id: string; topology: TopologyModel }) {
  const gang = topology.gangs.get(id);
  const members = [...(gang?.members ?? [])].sort((a, b) => a.rank - b.rank);
  return (
    <Card title={id} aside={<a href={linkWith({ workload: "" })}>Clear</a>}>
      {gang ? (
        <p class="caption">
          {count(members.length, "rank")} on{" "}
          {count(new Set(members.map(({ node }) => node)).size, "node")}.{" "}
          <a href={explanationLink(gang)}>Why here?</a>
        </p>
      ) : (
        <Empty>It has no pods on these nodes.</Empty>
      )}
      <Roll
        items={members}
        most={mostNodes}
        row={({ rank, node }) => (
          <li>
            <NodeLink name={topology.nodes[node]?.name ?? ""} />
            <small>rank {rank}</small>
          </li>
        )}
      />
    </Card>
  );
}

export const GangsPanel = ({ gangs, lit }: { gangs: Gang[]; lit: Gang | undefined }) => (
  <Card title="Gangs">
    {gangs.length === 0 && <Empty>Nothing runs here.</Empty>}
    <Roll
      items={gangs}
      most={mostGangs}
      row={(gang) => (
        <li key={gang.id}>
          <span class="swatch" style={{ background: `var(--gang-${gang.color})` }} />
          <a href={linkWith({ workload: gang.id, node: "" })} aria-current={gang === lit}>
            {gang.id}
          </a>
          <small>{count(gang.members.length, "pod")}</small>
        </li>
      )}
    />
  </Card>
);

export const HealthPanel = ({ nodes }: { nodes: ClusterNode[] }) =>
  nodes.length > 0 && (
    <Card title="Needs attention">
      <Roll
        items={nodes}
        most={mostNodes}
        row={({ name, health }) => (
          <li key={name}>
            <NodeLink name={name} />
            <HealthBadge health={health} />
          </li>
        )}
      />
    </Card>
  );
