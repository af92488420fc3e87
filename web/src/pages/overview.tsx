import type { Overview, Queue } from "../api/types";
import { views } from "../api/views";
import { Fragment, h } from "../dom/jsx";
import { count, number } from "../format";
import { Card, Empty } from "../components/basics";
import { Chart } from "../components/chart";
import { QueueUse, resourcesOf } from "../components/quota";
import { WorkloadTable } from "../components/workloads";
import { link } from "../route";
import { definePage } from "../shell/page";

const rows = 6;
const pendingLink = link(["workloads"], { state: "Pending" });

const Total = (props: { label: string; value: string; note: string; href: string }) => (
  <a class="card total" href={props.href}>
    <span>{props.label}</span>
    <b>{props.value}</b>
    <small>{props.note}</small>
  </a>
);

const Totals = ({
  totals: { gpus, freeGpus, nodes, running, pending, reservations },
}: {
  totals: Overview;
}) => (
  <div class="totals">
    <Total
      label="GPUs in use"
      value={`${gpus > 0 ? Math.round((100 * (gpus - freeGpus)) / gpus) : 0}%`}
      note={`${number(freeGpus)} of ${number(gpus)} free, on ${count(nodes, "node")}`}
      href={link(["topology"], { color: "use" })}
    />
    <Total
      label="Running"
      value={number(running)}
      note="Where each one runs"
      href={link(["workloads"], { state: "Running" })}
    />
    <Total label="Pending" value={number(pending)} note="Why, and until when" href={pendingLink} />
    <Total
      label="Reservations"
      value={number(reservations)}
      note="Room kept for large work"
      href={link(["timeline"])}
    />
  </div>
);

function History({ totals }: { totals: Overview }) {
  const samples = [...totals.history, totals].map((each) => ({
    ...each,
    time: Date.parse(each.time),
  }));
  const use = samples.map(({ time, gpus, freeGpus }) => ({
    time,
    value: gpus - freeGpus,
    limit: gpus,
  }));
  const waiting = samples.map(({ time, pending }) => ({ time, value: pending }));
  return (
    <div class="columns">
      <Card title="GPUs in use">
        <Chart label="GPUs in use over time" look="accent" points={use} />
      </Card>
      <Card title="Pending workloads">
        <Chart label="Pending workloads over time" look="warning" points={waiting} />
      </Card>
    </div>
  );
}

function BusiestQueues({ queues }: { queues: Queue[] }) {
  const parents = new Set(queues.map(({ parent }) => parent));
  const [resource] = resourcesOf(queues);
  const busiest = queues
    .filter(({ name }) => !parents.has(name))
    .sort((a, b) => b.running + b.pending - a.running - a.pending)
    .slice(0, rows);
  if (busiest.length === 0) return <Empty>There are no queues.</Empty>;
  return (
    <ul class="busiest">
      {busiest.map((queue) => (
        <li key={queue.name}>
          <a href={link(["workloads"], { queue: queue.name })}>{queue.name}</a>
          <div>
            <QueueUse queue={queue} resource={resource} />
          </div>
        </li>
      ))}
    </ul>
  );
}

export const overview = definePage({
  title: () => "Overview",
  views: () => ({
    totals: views.overview(),
    next: views.workloads({ state: "Pending", sort: "start", limit: rows }),
    queues: views.queues(),
  }),
  body: ({ totals, next, queues }) => (
    <>
      <Totals totals={totals} />
      <History totals={totals} />
      <div class="columns uneven">
        <Card title="Next to start" aside={<a href={pendingLink}>All pending</a>}>
          <WorkloadTable
            workloads={next.items}
            now={next.time}
            columns={["name", "gpus", "summary", "start"]}
            empty="Nothing waits."
          />
        </Card>
        <Card title="Busiest queues" aside={<a href={link(["queues"])}>All queues</a>}>
          <BusiestQueues queues={queues.items} />
        </Card>
      </div>
    </>
  ),
});
