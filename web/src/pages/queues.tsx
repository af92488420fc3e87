import type { Queue } from "../api/types";
import { views } from "../api/views";
import { Fragment, h } from "../dom/jsx";
import { count, nothing, number } from "../format";
import { Card } from "../components/basics";
import { Choice } from "../components/filters";
import { Meter } from "../components/meter";
import { Pager, paging } from "../components/pager";
import { QueueUse, QuotaLegend, resourcesOf } from "../components/quota";
import { Table, type Column } from "../components/table";
import { amend, link } from "../route";
import { definePage } from "../shell/page";

const usersShown = 4;

interface Row {
  queue: Queue;
  isParent: boolean;
  isClosed: boolean;
}

/** Relies on the server's order, in which a subtree follows its root. */
function visibleRows(queues: Queue[], closed: string[]): Row[] {
  const rows: Row[] = [];
  let hiddenBelow = Infinity;
  for (const [index, queue] of queues.entries()) {
    if (queue.depth > hiddenBelow) continue;
    const isClosed = closed.includes(queue.name);
    hiddenBelow = isClosed ? queue.depth : Infinity;
    rows.push({ queue, isClosed, isParent: (queues[index + 1]?.depth ?? 0) > queue.depth });
  }
  return rows;
}

function Branch({ row: { queue, isParent, isClosed }, closed }: { row: Row; closed: string[] }) {
  const toggled = isClosed ? closed.filter((name) => name !== queue.name) : [...closed, queue.name];
  return (
    <div class="branch" style={{ "--depth": String(queue.depth) }}>
      {isParent ? (
        <button
          aria-expanded={String(!isClosed)}
          on={{ click: () => amend({ closed: toggled.join(",") }) }}
        >
          {queue.name}
        </button>
      ) : (
        <a href={link(["workloads"], { queue: queue.name })}>{queue.name}</a>
      )}
      {queue.fault && <small class="fault">{queue.fault}</small>}
    </div>
  );
}

function Users({ queue }: { queue: Queue }) {
  const users = queue.users.filter(({ gpus }) => gpus > 0).sort((a, b) => b.gpus - a.gpus);
  if (users.length === 0) return <span class="muted">{nothing}</span>;
  const largest = users.slice(0, usersShown);
  const whole = users.reduce((sum, { gpus }) => sum + gpus, 0);
  const segments = Object.fromEntries(largest.map(({ gpus }, index) => [`user-${index}`, gpus]));
  return (
    <>
      <ul class="legend">
        {largest.map(({ user, gpus }, index) => (
          <li key={user}>
            <span class={`swatch user-${index}`} />
            <a href={link(["workloads"], { user, state: "Running" })}>{user}</a> {number(gpus)}
          </li>
        ))}
        {users.length > usersShown && <li>and {number(users.length - usersShown)} more</li>}
      </ul>
      <Meter whole={whole} segments={segments} />
    </>
  );
}

const columns = (resource: string | undefined, closed: string[]): Column<Row>[] => [
  { title: "Queue", class: "name", cell: (row) => <Branch row={row} closed={closed} /> },
  {
    title: "Use",
    class: "gauge",
    cell: ({ queue }) => <QueueUse queue={queue} resource={resource} />,
  },
  { title: "GPUs by user", class: "gauge", cell: ({ queue }) => <Users queue={queue} /> },
  { title: "Running", class: "figure", cell: ({ queue }) => number(queue.running) },
  { title: "Pending", class: "figure", cell: ({ queue }) => number(queue.pending) },
  { title: "Weight", class: "figure", cell: ({ queue }) => number(queue.weight) },
  {
    title: "Share",
    class: "figure",
    cell: ({ queue }) => number(queue.share),
  },
];

export const queues = definePage({
  title: () => "Queues",
  views: () => ({ list: views.queues() }),
  body: ({ list }, { query }) => {
    const resources = resourcesOf(list.items);
    const closed = query.closed?.split(",") ?? [];
    const rows = visibleRows(list.items, closed);
    const { offset, limit } = paging();
    const aside = (
      <>
        <QuotaLegend />
        {resources.length > 1 && (
          <Choice
            parameter="resource"
            label="Resource"
            options={resources.map((name) => [name, name])}
            fallback={resources[0]}
          />
        )}
        <Pager total={rows.length} />
      </>
    );
    return (
      <Card title={count(list.total, "queue")} aside={aside}>
        <Table
          rows={rows.slice(offset, offset + limit)}
          columns={columns(query.resource ?? resources[0], closed)}
          keyOf={({ queue }) => queue.name}
          empty="There are no queues, so no quota holds work back."
        />
      </Card>
    );
  },
});
