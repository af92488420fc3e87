import type { Time } from "../api/types";
import { views } from "../api/views";
import { Fragment, h } from "../dom/jsx";
import { Card, Empty, Legend } from "../components/basics";
import { Choice, TextFilter } from "../components/filters";
import { fitScale, Gantt, type Scale, type Span } from "../components/gantt";
import { Pager, paging } from "../components/pager";
import { definePage } from "../shell/page";

const hour = 3_600_000;
const ranges = { "10m": hour / 6, "1h": hour, "6h": 6 * hour, "1d": 24 * hour, "7d": 168 * hour };

const span = (workload: Span["workload"], start: Time | null, end: Time | null): Span => ({
  workload,
  start: Date.parse(start ?? ""),
  end: Date.parse(end ?? ""),
});

function scaleOf(range: string | undefined, spans: Span[], now: number): Scale {
  const length = Object.entries(ranges).find(([name]) => name === range)?.[1];
  return length
    ? { from: now - length / 4, now, to: now + (3 * length) / 4 }
    : fitScale(spans, now);
}

export const timeline = definePage({
  title: () => "Timeline",
  views: ({ query: { namespace } }) => ({
    running: views.workloads({ namespace, state: "Running", sort: "start", ...paging() }),
    reserved: views.reservations({ namespace, ...paging("reservedOffset") }),
  }),
  controls: () => (
    <>
      <Legend labels={{ own: "Running", expected: "Reserved", mark: "Now" }} />
      <TextFilter parameter="namespace" label="Namespace" />
      <Choice
        parameter="range"
        label="Range"
        options={[["", "Fit"], ...Object.keys(ranges).map((name) => [name, name] as const)]}
      />
    </>
  ),
  body: ({ running, reserved }, { query }) => {
    const runs = running.items.map((each) => span(each, each.started, each.expectedEnd));
    const plans = reserved.items.map((each) => span(each, each.start, each.end));
    const scale = scaleOf(query.range, [...runs, ...plans], Date.parse(running.time));
    return (
      <>
        <Card
          title="Reservations"
          aside={<Pager total={reserved.total} parameter="reservedOffset" />}
        >
          {plans.length > 0 ? (
            <Gantt spans={plans} look="expected" scale={scale} />
          ) : (
            <Empty>No room is reserved.</Empty>
          )}
        </Card>
        <Card title="Running" aside={<Pager total={running.total} />}>
          {runs.length > 0 ? (
            <Gantt spans={runs} look="own" scale={scale} />
          ) : (
            <Empty>Nothing runs.</Empty>
          )}
        </Card>
      </>
    );
  },
});
