import type { Cluster, Group } from "../api/types";
import { views } from "../api/views";
import { Fragment, h } from "../dom/jsx";
import { nothing, number } from "../format";
import { Badge, Card, Legend } from "../components/basics";
import { Meter } from "../components/meter";
import { Table, type Column } from "../components/table";
import { definePage } from "../shell/page";

const Size = ({ group: { nodes, target, minimum, maximum } }: { group: Group }) => (
  <>
    <div class="figures">
      <span>
        <b>{number(nodes)}</b>
        {target !== nodes && `, going to ${number(target)}`}
      </span>
      <span>
        {number(minimum)} to {number(maximum)}
      </span>
    </div>
    <Meter
      whole={Math.max(maximum, nodes, target)}
      segments={{ own: nodes, expected: target - nodes }}
      mark={minimum}
    />
  </>
);

const name: Column<Group | Cluster> = {
  title: "Name",
  class: "name",
  cell: (row) => <b>{row.name}</b>,
};
const note: Column<Group | Cluster> = { title: "Note", class: "prose", cell: (row) => row.note };
const price: Column<Group | Cluster> = {
  title: "Price",
  class: "figure",
  cell: (row) => (row.price === null ? nothing : number(row.price)),
};

const groupColumns: Column<Group>[] = [
  name,
  { title: "Nodes", class: "gauge", cell: (group) => <Size group={group} /> },
  { title: "GPUs a node", class: "figure", cell: ({ gpusPerNode }) => number(gpusPerNode) },
  price,
  note,
];

const clusterColumns: Column<Cluster>[] = [
  name,
  {
    title: "State",
    cell: ({ connected }) =>
      connected ? <Badge tone="good">Connected</Badge> : <Badge tone="bad">Disconnected</Badge>,
  },
  { title: "Running", class: "figure", cell: ({ running }) => number(running) },
  { title: "Pending", class: "figure", cell: ({ pending }) => number(pending) },
  price,
  note,
];

export const capacity = definePage({
  title: () => "Capacity",
  views: () => ({ groups: views.groups(), clusters: views.clusters() }),
  body: ({ groups, clusters }) => (
    <>
      <Card
        title="Node groups"
        aside={
          groups.total > 0 && (
            <Legend labels={{ own: "Present", expected: "On the way", mark: "Minimum" }} />
          )
        }
      >
        <Table
          rows={groups.items}
          columns={groupColumns}
          keyOf={(group) => group.name}
          empty="There are no node groups, so Muster buys no nodes."
        />
      </Card>
      <Card title="Worker clusters">
        <Table
          rows={clusters.items}
          columns={clusterColumns}
          keyOf={(cluster) => cluster.name}
          empty="There are no worker clusters, so all work runs here."
        />
      </Card>
    </>
  ),
});
