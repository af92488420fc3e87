import type { Named } from "../api/types";
import { h } from "../dom/jsx";
import { clock, count, day, duration, percent } from "../format";
import { explanationLink, idOf } from "../route";

const minute = 60_000;
const tickSteps = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440].map((each) => each * minute);
const mostTicks = 10;

export interface Span {
  workload: Named & { kind?: string; gpus: number };
  /** NaN when unknown, as Date.parse has it. */
  start: number;
  end: number;
}

export interface Scale {
  from: number;
  now: number;
  to: number;
}

/** Fits all the spans, but gives the past at most half the width, since the future matters more. */
export function fitScale(spans: Span[], now: number): Scale {
  const times = spans.flatMap(({ start, end }) => [start, end]).filter(Number.isFinite);
  const past = now - Math.min(now, ...times);
  const ahead = Math.max(now + 10 * minute, ...times) - now;
  const behind = Math.min(Math.max(past, ahead / 12), ahead);
  return { from: now - 1.05 * behind, now, to: now + 1.1 * ahead };
}

function ticks({ from, to }: Scale): number[] {
  const least = (to - from) / mostTicks;
  const days = 1440 * minute;
  const step = tickSteps.find((each) => each >= least) ?? Math.ceil(least / days) * days;
  const zone = new Date(from).getTimezoneOffset() * minute;
  const first = Math.ceil((from - zone) / step) * step + zone;
  return Array.from({ length: Math.ceil((to - first) / step) }, (_, index) => first + index * step);
}

const place = (time: number, { from, to }: Scale) => percent(time - from, to - from);

function describe({ start, end }: Span, now: number): string {
  if (Number.isNaN(start)) return "no known start";
  if (start > now) {
    return `in ${duration(start - now)}${Number.isNaN(end) ? "" : `, for ${duration(end - start)}`}`;
  }
  if (Number.isNaN(end)) return "no known end";
  return end >= now ? `${duration(end - now)} left` : `${duration(now - end)} overdue`;
}

function Bar({ span: { start, end }, look, scale }: { span: Span; look: string; scale: Scale }) {
  if (Number.isNaN(start)) return null;
  const isOpen = Number.isNaN(end);
  const until = isOpen ? scale.to : Math.max(end, scale.now);
  return (
    <span
      class={`bar ${look}${isOpen ? " open" : ""}`}
      style={{ left: place(start, scale), right: `calc(100% - ${place(until, scale)})` }}
    />
  );
}

export function Gantt({ spans, look, scale }: { spans: Span[]; look: string; scale: Scale }) {
  return (
    <div class="gantt">
      <div class="axis" aria-hidden="true">
        {ticks(scale).map((time) => (
          <span style={{ left: place(time, scale) }}>
            <small>{clock(time) === "00:00" ? day(time) : clock(time)}</small>
          </span>
        ))}
        <span class="now" style={{ left: place(scale.now, scale) }} />
      </div>
      <ul>
        {spans.map((span) => (
          <li key={idOf(span.workload)}>
            <a href={explanationLink(span.workload)}>{idOf(span.workload)}</a>
            <small>{count(span.workload.gpus, "GPU")}</small>
            <div class="lane">
              <Bar span={span} look={look} scale={scale} />
            </div>
            <small>{describe(span, scale.now)}</small>
          </li>
        ))}
      </ul>
    </div>
  );
}
