import type { Explanation, Reservation, Time, Workload } from "../api/types";
import { views } from "../api/views";
import { h } from "../dom/jsx";
import { count, dateAndTime, number, relative, sentence } from "../format";
import { Card, Facts, When } from "../components/basics";
import { FilterLink, placeOf, StateBadge, WorkloadTable } from "../components/workloads";
import { idOf, link } from "../route";
import { definePage } from "../shell/page";

function outlook({ estimatedStart, estimate }: Workload, now: Time): string {
  if (!estimatedStart) return sentence(estimate);
  const exactly = dateAndTime(Date.parse(estimatedStart));
  return `Expected to start ${relative(estimatedStart, now)} (${exactly})`;
}

const Verdict = ({ workload, now }: { workload: Workload; now: Time }) => (
  <section class="card verdict" aria-label="Verdict">
    <div>
      <StateBadge state={workload.state} />{" "}
      {workload.code && <span class="code">{workload.code}</span>}
    </div>
    {workload.state === "Running" && placeOf(workload) && (
      <p class="lead">Runs on {placeOf(workload)}</p>
    )}
    {workload.reason && <p class="lead">{sentence(workload.reason)}</p>}
    {workload.state === "Pending" && <p>{outlook(workload, now)}</p>}
    {workload.state === "Running" && !workload.cluster && (
      <a href={link(["topology"], { workload: idOf(workload) })}>Show its ranks on the map</a>
    )}
  </section>
);

const Points = ({ title, points }: { title: string; points: string[] }) =>
  points.length > 0 && (
    <Card title={title}>
      <ul class="points">
        {points.map((point) => (
          <li>{sentence(point)}</li>
        ))}
      </ul>
    </Card>
  );

function Ahead({ explanation: { workload, ahead }, now }: { explanation: Explanation; now: Time }) {
  const total = (workload.position ?? 0) - 1;
  if (total <= 0) return null;
  const all = link(["workloads"], { state: "Pending", queue: workload.queue });
  return (
    <Card title={`${number(total)} ahead in its queue`} aside={<a href={all}>The whole queue</a>}>
      <WorkloadTable
        workloads={ahead}
        now={now}
        columns={["name", "user", "gpus", "summary", "start"]}
        empty="They are in namespaces that you may not read."
      />
    </Card>
  );
}

function Details(props: { workload: Workload; reservation: Reservation | undefined; now: Time }) {
  const { workload, reservation, now } = props;
  const when = (time: Time | null) => time && <When time={time} now={now} />;
  const facts = {
    Namespace: <FilterLink by="namespace" value={workload.namespace} />,
    Kind: workload.kind,
    Queue: <FilterLink by="queue" value={workload.queue} />,
    Position: workload.position ? number(workload.position) : null,
    User: <FilterLink by="user" value={workload.user} />,
    Priority: number(workload.priority),
    Size: workload.pods > 0 && `${count(workload.pods, "pod")}, ${count(workload.gpus, "GPU")}`,
    Reserved: reservation && <a href={link(["timeline"])}>{count(reservation.nodes, "node")}</a>,
    Cluster: workload.cluster,
    Created: when(workload.created),
    Started: when(workload.started),
    "Expected end": when(workload.expectedEnd),
  };
  return (
    <Card title="Details">
      <Facts facts={facts} />
    </Card>
  );
}

export const explanation = definePage({
  title: ({ path }) => path.slice(1).join("/"),
  views: ({ path: [, namespace, name = ""], query: { kind } }) => ({
    explained: views.explanation(name, { namespace, kind }),
    reservations: views.reservations({ namespace }),
  }),
  body: ({ explained, reservations: { items, time } }) => {
    const { workload, changes, account } = explained;
    const reservation = items.find((each) => idOf(each) === idOf(workload));
    return (
      <div class="columns uneven">
        <div class="stack">
          <Verdict workload={workload} now={time} />
          <Points title="It would start now" points={changes} />
          <Points title="How it came to this" points={account} />
          <Ahead explanation={explained} now={time} />
        </div>
        <Details workload={workload} reservation={reservation} now={time} />
      </div>
    );
  },
});
