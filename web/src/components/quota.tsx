import type { Queue, Quota } from "../api/types";
import { h } from "../dom/jsx";
import { amount } from "../format";
import { Legend } from "./basics";
import { Meter } from "./meter";

/** Every resource that has a quota, with GPUs first. */
export function resourcesOf(queues: Queue[]): string[] {
  const names = new Set(queues.flatMap((queue) => queue.resources.map((each) => each.resource)));
  const rank = (name: string) => Number(!name.endsWith("gpu"));
  return [...names].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
}

function QuotaMeter({ quota, named }: { quota: Quota; named: boolean }) {
  const { flavor, resource, used, entitled, borrowed, ceiling } = quota;
  return (
    <div class="quota">
      <div class="figures">
        <span>
          {named && `${flavor}: `}
          <b>{amount(used, resource)}</b> of {amount(entitled, resource)}
          {ceiling !== null && `, at most ${amount(ceiling, resource)}`}
        </span>
        {borrowed > 0 && <span class="loan">{amount(borrowed, resource)} borrowed</span>}
      </div>
      <Meter
        whole={Math.max(used, entitled)}
        segments={{ own: used - borrowed, borrowed }}
        mark={entitled}
      />
    </div>
  );
}

/** One meter for each flavor of the resource. */
export function QueueUse({ queue, resource }: { queue: Queue; resource: string | undefined }) {
  const quotas = queue.resources.filter((quota) => quota.resource === resource);
  if (quotas.length === 0) return <span class="muted">No quota</span>;
  return quotas.map((quota) => <QuotaMeter quota={quota} named={quotas.length > 1} />);
}

export const QuotaLegend = () => (
  <Legend labels={{ own: "Within quota", borrowed: "Borrowed", mark: "Entitled" }} />
);
