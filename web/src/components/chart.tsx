import { Fragment, h } from "../dom/jsx";
import { render } from "../dom/render";
import { clock, day, exactClock, number, percent } from "../format";

interface Point {
  time: number;
  value: number;
  /** What the value could reach, drawn as a dashed line. */
  limit?: number;
}

interface Series {
  label: string;
  look: string;
  /** At least one, the oldest first. */
  points: Point[];
}

/** The limit, or else a round number whose half is whole too. */
function axisTop(points: Point[]): number {
  const largest = Math.max(...points.map(({ value, limit }) => Math.max(value, limit ?? 0)));
  if (points.some(({ limit }) => limit)) return largest;
  const step = 2 * 10 ** Math.max(Math.floor(Math.log10(largest)) - 1, 0);
  return Math.max(Math.ceil(largest / step), 1) * step;
}

/** A path across a box of 100 by 100, from shares of its width and height. */
function staircase(shares: [number, number][]): string {
  const steps = shares.map(
    ([x, y], index) => `${index === 0 ? "M0 " : `H${100 * x}V`}${100 - 100 * y}`,
  );
  return `${steps.join("")}H100`;
}

function axisFormat(spanMs: number): (time: number) => string {
  if (spanMs < 600_000) return exactClock;
  return spanMs < 86_400_000 ? clock : (time) => `${day(time)}, ${clock(time)}`;
}

/** A value over time. The pointer and the arrow keys read off single samples. */
class ChartElement extends HTMLElement {
  private shown: Series = { label: "", look: "", points: [] };
  private pickedTime: number | undefined;

  set series(series: Series) {
    this.shown = series;
    this.render();
  }

  private nearest(time: number): Point {
    const distance = (point: Point) => Math.abs(point.time - time);
    return this.shown.points.reduce((best, each) =>
      distance(each) < distance(best) ? each : best,
    );
  }

  private pick(time: number | undefined): void {
    this.pickedTime = time;
    this.render();
  }

  private step(event: KeyboardEvent, from: number): void {
    const { points } = this.shown;
    const targets = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: points.length - 1 };
    const target = new Map(Object.entries(targets)).get(event.key);
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (points[target]) this.pick(points[target].time);
  }

  private render(): void {
    const { label, look, points } = this.shown;
    const start = points[0]?.time ?? 0;
    const end = points.at(-1)?.time ?? 0;
    const span = end - start;
    const top = axisTop(points);
    const steps = (valueOf: (point: Point) => number) =>
      staircase(points.map((point) => [(point.time - start) / (span || 1), valueOf(point) / top]));
    const line = steps(({ value }) => value);
    const picked = this.nearest(this.pickedTime ?? end);
    const limit = picked.limit === undefined ? "" : ` of ${number(picked.limit)}`;
    const reading = `${number(picked.value)}${limit} at ${exactClock(picked.time)}`;
    const pickAt = ({ offsetX, currentTarget }: PointerEvent) =>
      this.pick(start + (span * offsetX) / (currentTarget as Element).clientWidth);

    render(
      this,
      <>
        <div class="reading">{reading}</div>
        <div class="y-axis">
          {[top, top / 2, 0].map((value) => (
            <span>{number(value)}</span>
          ))}
        </div>
        <div
          class={`plot ${look}`}
          role="slider"
          tabindex="0"
          aria-label={label}
          aria-valuemax={points.length - 1}
          aria-valuenow={points.indexOf(picked)}
          aria-valuetext={reading}
          on={{
            pointermove: pickAt,
            pointerleave: () => this.pick(undefined),
            blur: () => this.pick(undefined),
            keydown: (event) => this.step(event, points.indexOf(picked)),
          }}
        >
          <svg viewBox="0 0 100 100" preserveAspectRatio="none">
            <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
            <path class="area" d={`${line}V100H0z`} />
            {limit && <path class="limit" d={steps((point) => point.limit ?? 0)} />}
            <path class="line" d={line} />
          </svg>
          <span
            class="dot"
            style={{ left: percent(picked.time - start, span), bottom: percent(picked.value, top) }}
          />
        </div>
        <div class="x-axis">
          {[start, start + span / 2, end].map((time) => (
            <span>{axisFormat(span)(time)}</span>
          ))}
        </div>
      </>,
    );
  }
}

customElements.define("muster-chart", ChartElement);

export const Chart = (series: Series) => <muster-chart properties={{ series }} />;
