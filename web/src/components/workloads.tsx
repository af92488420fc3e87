import type { State, Time, Workload } from "../api/types";
import { Fragment, h, type Child } from "../dom/jsx";
import { nothing, number } from "../format";
import { explanationLink, idOf, link } from "../route";
import { Badge, When, type Tone } from "./basics";
import { Table, type Column } from "./table";

const tones: Record<State, Tone> = {
  Pending: "warning",
  Running: "good",
  Finished: "quiet",
  Failed: "bad",
};

export const StateBadge = ({ state }: { state: State }) => (
  <Badge tone={tones[state]}>{state}</Badge>
);

export const FilterLink = ({ by, value }: { by: string; value: string }) =>
  value && <a href={link(["workloads"], { [by]: value })}>{value}</a>;

export const placeOf = ({ where, cluster }: Workload): string =>
  [where, cluster && `the cluster ${cluster}`].filter(Boolean).join(" of ");

const startOf = (workload: Workload) =>
  workload.state === "Pending" ? workload.estimatedStart : workload.started;

const columnsAt = (now: Time) =>
  ({
    name: {
      title: "Workload",
      class: "name",
      cell: (workload) => (
        <>
          <a href={explanationLink(workload)}>{workload.name}</a>
          <small>
            {workload.namespace} · {workload.kind}
          </small>
        </>
      ),
    },
    state: { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
    queue: {
      title: "Queue",
      class: "name",
      cell: ({ queue, position }) => (
        <>
          <FilterLink by="queue" value={queue} />
          {position ? <small>position {number(position)}</small> : !queue && nothing}
        </>
      ),
    },
    user: {
      title: "User",
      class: "name",
      cell: ({ user }) => <FilterLink by="user" value={user} />,
    },
    pods: {
      title: "Pods",
      class: "figure",
      cell: ({ pods }) => (pods > 0 ? number(pods) : nothing),
    },
    gpus: {
      title: "GPUs",
      class: "figure",
      cell: ({ gpus }) => (gpus > 0 ? number(gpus) : nothing),
    },
    summary: {
      title: "Where, or why not",
      class: "prose",
      cell: (workload) => (
        <>
          {workload.code && <span class="code">{workload.code}</span>}{" "}
          {workload.reason || placeOf(workload)}
        </>
      ),
    },
    start: {
      title: "Start",
      class: "figure",
      cell: (each) => <When time={startOf(each)} now={now} />,
    },
    created: {
      title: "Created",
      class: "figure",
      cell: (each) => <When time={each.created} now={now} />,
    },
  }) satisfies Record<string, Column<Workload>>;

interface WorkloadTableProps {
  workloads: Workload[];
  now: Time;
  columns: (keyof ReturnType<typeof columnsAt>)[];
  empty: Child;
}

export function WorkloadTable({ workloads, now, columns, empty }: WorkloadTableProps) {
  const known = columnsAt(now);
  return (
    <Table
      rows={workloads}
      columns={columns.map((name) => known[name])}
      keyOf={(workload) => `${idOf(workload)}/${workload.kind}`}
      empty={empty}
    />
  );
}
