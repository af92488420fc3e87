import type { Time } from "../api/types";
import { h, type Child } from "../dom/jsx";
import { dateAndTime, nothing, relative } from "../format";

export type Tone = "good" | "warning" | "bad" | "quiet" | "accent";

export const Badge = ({ tone, children }: { tone: Tone; children: Child }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Card = (props: { title: string; aside?: Child; children: Child }) => (
  <section class="card" aria-label={props.title}>
    <header>
      <h2>{props.title}</h2>
      {props.aside}
    </header>
    {props.children}
  </section>
);

export const Empty = ({ children }: { children: Child }) => <p class="empty">{children}</p>;

/** `now` is the server's, since the reader's clock may be off. */
export const When = ({ time, now }: { time: Time | null; now: Time }) =>
  time ? (
    <time datetime={time} title={dateAndTime(Date.parse(time))}>
      {relative(time, now)}
    </time>
  ) : (
    <span class="muted">{nothing}</span>
  );

/** Leaves out the facts that are empty. */
export const Facts = ({ facts }: { facts: Record<string, Child> }) => (
  <dl class="facts">
    {Object.entries(facts).map(([term, value]) => value && [<dt>{term}</dt>, <dd>{value}</dd>])}
  </dl>
);

/** Takes labels by the class of their swatch. */
export const Legend = ({ labels }: { labels: Record<string, string> }) => (
  <ul class="legend">
    {Object.entries(labels).map(([look, label]) => (
      <li>
        <span class={`swatch ${look}`} />
        {label}
      </li>
    ))}
  </ul>
);
