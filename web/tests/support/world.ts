// A made-up cluster of any size, the same on every run.

import type * as api from "../../src/api/types";

export interface World {
  now: number;
  nodes: api.ClusterNode[];
  /** In the order of the view: those that wait, and then those that run. */
  workloads: api.Workload[];
  queues: api.Queue[];
  reservations: api.Reservation[];
  groups: api.Group[];
  clusters: api.Cluster[];
}

export interface Size {
  nodes: number;
  nodesInRack: number;
  racksInBlock: number;
  workloads: number;
}

export const small: Size = { nodes: 32, nodesInRack: 4, racksInBlock: 4, workloads: 130 };
export const large: Size = { nodes: 10_000, nodesInRack: 20, racksInBlock: 20, workloads: 50_000 };

const noon = Date.parse("2026-03-01T12:00:00Z");

export const rfc3339 = (time: number): string => new Date(time).toISOString().replace(".000", "");

const afterMinutes = (minutes: number) => rfc3339(noon + minutes * 60_000);

export function nth<Item>(items: Item[], index: number): Item {
  const item = items[index];
  if (item === undefined) throw new RangeError(`no item ${index} among ${items.length}`);
  return item;
}

const cycle = <Item>(items: Item[], index: number) => nth(items, index % items.length);

function makeNodes({ nodes, nodesInRack, racksInBlock }: Size): api.ClusterNode[] {
  return Array.from({ length: nodes }, (_, index) => {
    const rack = Math.floor(index / nodesInRack);
    const path = [`b${Math.floor(rack / racksInBlock)}`, `r${rack % racksInBlock}`];
    const name = `${path.join("-")}-n${index % nodesInRack}`;
    const isSick = index % 499 === 7;
    const health = isSick ? "Sick" : index % 701 === 30 ? "Cordoned" : "Ready";
    const note = isSick ? "GPU 3 reports Xid 79" : "";
    const reserved = index >= nodes - nodesInRack;
    return { name, path, gpus: 8, freeGpus: 8, health, note, reserved, pods: [] };
  });
}

function makeWorkload(name: string, index: number, pods: number): api.Workload {
  const team = cycle(["vision", "speech"], index);
  return {
    namespace: team,
    name: `${name}-${index}`,
    kind: "Job",
    state: "Pending",
    queue: team,
    user: cycle(["ada", "grace", "alan"], index),
    priority: 0,
    pods,
    gpus: 8 * pods,
    position: null,
    code: "",
    reason: "",
    estimatedStart: null,
    estimate: "",
    created: afterMinutes(-100 - (index % 50)),
    started: null,
    expectedEnd: null,
    where: "",
    cluster: "",
  };
}

/** Fills the nodes with gangs, and leaves one idle after each. */
function run(nodes: api.ClusterNode[]): api.Workload[] {
  const running: api.Workload[] = [];
  for (let first = 0, index = 0; first < nodes.length - 2; index++) {
    const hosts = nodes.slice(first, first + cycle([7, 4, 2, 3, 1, 6], index));
    const workload: api.Workload = {
      ...makeWorkload("tune", index, hosts.length),
      state: "Running",
      started: afterMinutes(-5 - ((index * 17) % 90)),
      expectedEnd: index % 4 === 3 ? null : afterMinutes(20 + ((index * 37) % 160)),
      where: `${hosts.length} nodes in ${nth(hosts, 0).path.join("/")}`,
    };
    for (const [rank, host] of hosts.entries()) {
      host.freeGpus = 0;
      host.pods.push({ namespace: workload.namespace, name: workload.name, rank });
    }
    running.push(workload);
    first += hosts.length + 1;
  }
  return running;
}

const makePending = (index: number): api.Workload => ({
  ...makeWorkload("train", index, 4),
  position: Math.floor(index / 2) + 1,
  code: "Topology",
  reason: "needs 4 nodes in one rack; the best, b0/r1, has 1 (3 are full)",
  estimatedStart: afterMinutes(120 + index),
  estimate: `expected to start at ${afterMinutes(120 + index)}`,
});

function makeQueue(name: string, parent: string, used: number, entitled: number): api.Queue {
  const borrowed = Math.max(used - entitled, 0);
  const quota = (resource: string, unit: number) => ({
    flavor: "gpu",
    resource,
    used: used * unit,
    entitled: entitled * unit,
    borrowed: borrowed * unit,
    ceiling: null,
  });
  return {
    name,
    parent,
    depth: parent ? 1 : 0,
    fault: "",
    weight: 1,
    share: borrowed / 64,
    pending: 3,
    running: 5,
    resources: [quota("memory", 2 ** 36), quota("nvidia.com/gpu", 1)],
    users: [
      { user: "ada", gpus: 0.75 * used },
      { user: "grace", gpus: 0.25 * used },
    ],
  };
}

export function makeWorld(size: Size): World {
  const nodes = makeNodes(size);
  const running = run(nodes);
  const pending = Array.from({ length: size.workloads - running.length }, (_, index) =>
    makePending(index),
  );
  return {
    now: noon,
    nodes,
    workloads: [...pending.sort((a, b) => a.queue.localeCompare(b.queue)), ...running],
    queues: [
      makeQueue("cohort org", "", 112, 128),
      makeQueue("speech", "cohort org", 32, 64),
      makeQueue("vision", "cohort org", 80, 64),
    ],
    reservations: [
      {
        namespace: "vision",
        name: "train-0",
        start: afterMinutes(120),
        end: afterMinutes(240),
        nodes: 4,
        gpus: 32,
      },
      { namespace: "speech", name: "train-1", start: null, end: null, nodes: 4, gpus: 32 },
    ],
    groups: [
      {
        name: "spot",
        nodes: 3,
        target: 4,
        minimum: 1,
        maximum: 10,
        gpusPerNode: 8,
        price: 1.5,
        note: "",
      },
    ],
    clusters: [
      { name: "east", connected: true, note: "is connected", price: null, pending: 1, running: 7 },
      { name: "west", connected: false, note: "does not answer", price: 2, pending: 0, running: 0 },
    ],
  };
}
