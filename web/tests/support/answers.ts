// The views of docs/api.md, answered from a world. Nothing in it has labels.

import type * as api from "../../src/api/types";
import { rfc3339, type World } from "./world";

export interface Answer {
  code: number;
  body: unknown;
}

export const status = (code: number, message: string): Answer => ({
  code,
  body: { kind: "Status", apiVersion: "v1", status: "Failure", message, code },
});

const ok = (body: unknown): Answer => ({ code: 200, body });

function list<Item>(world: World, all: Item[], query: URLSearchParams): api.List<Item> {
  const offset = Number(query.get("offset"));
  const items = all.slice(offset, offset + Number(query.get("limit") ?? Infinity));
  return { time: rfc3339(world.now), total: all.length, items };
}

function matching<Item>(
  items: Item[],
  query: URLSearchParams,
  fields: (keyof Item & string)[],
): Item[] {
  const asked = fields.filter((field) => query.has(field));
  return items.filter((item) => asked.every((field) => item[field] === query.get(field)));
}

function overview({ now, nodes, workloads, reservations }: World): api.Overview {
  const gpus = nodes.reduce((sum, node) => sum + node.gpus, 0);
  const freeGpus = nodes.reduce((sum, node) => sum + node.freeGpus, 0);
  const [pending = 0, running = 0] = ["Pending", "Running"].map(
    (wanted) => workloads.filter(({ state }) => state === wanted).length,
  );
  const history = Array.from({ length: 360 }, (_, index) => ({
    time: rfc3339(now - (360 - index) * 10_000),
    gpus,
    freeGpus: Math.round(freeGpus * (1 + Math.sin(index / 23) / 2)),
    pending: Math.round((pending * index) / 360),
  }));
  return {
    time: rfc3339(now),
    nodes: nodes.length,
    gpus,
    freeGpus,
    pending,
    running,
    reservations: reservations.length,
    history,
  };
}

function workloads(world: World, query: URLSearchParams): api.Workload[] {
  const search = query.get("search") ?? "";
  const found = matching(world.workloads, query, ["namespace", "state", "queue", "user"]).filter(
    ({ name }) => name.includes(search),
  );
  if (query.get("sort") !== "start") return found;
  const start = (each: api.Workload) => each.started ?? each.estimatedStart ?? "unknown";
  return found.sort((a, b) => Number(start(a) > start(b)) - Number(start(a) < start(b)));
}

function explanation(world: World, name: string, query: URLSearchParams): Answer {
  const workload = matching(world.workloads, query, ["namespace", "kind"]).find(
    (each) => each.name === name,
  );
  if (!workload) return status(404, `there is no workload ${name}; did you mean train-0?`);
  const isAhead = ({ queue, position }: api.Workload) =>
    queue === workload.queue && position !== null && position < (workload.position ?? 0);
  const waits = workload.state === "Pending";
  return ok({
    workload,
    ahead: world.workloads.filter(isAhead).slice(0, 5),
    changes: waits ? ["with 1 pod", "with block in place of rack"] : [],
    account: waits ? [] : [`it runs on ${workload.where}, the tightest fit`],
  } satisfies api.Explanation);
}

export function answer(world: World, route: string, query: URLSearchParams): Answer {
  if (query.has("labelSelector")) return status(400, "the label selector is not valid");
  const [view, name = ""] = route.split("/");
  switch (view) {
    case "overview":
      return ok(overview(world));
    case "workloads":
      return ok(list(world, workloads(world, query), query));
    case "nodes":
      return ok({ ...list(world, world.nodes, query), levels: ["block", "rack"] });
    case "reservations":
      return ok(list(world, matching(world.reservations, query, ["namespace"]), query));
    case "queues":
    case "groups":
    case "clusters":
      return ok(list<unknown>(world, world[view], query));
    case "explanations":
      return explanation(world, decodeURIComponent(name), query);
    default:
      return status(404, "there is no such view");
  }
}
