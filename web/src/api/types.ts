// The JSON of docs/api.md.

/** RFC 3339. */
export type Time = string;

export interface List<Item> {
  time: Time;
  total: number;
  items: Item[];
}

export interface Sample {
  time: Time;
  gpus: number;
  freeGpus: number;
  pending: number;
}

export interface Overview extends Sample {
  nodes: number;
  running: number;
  reservations: number;
  history: Sample[];
}

export interface Named {
  namespace: string;
  name: string;
}

export const states = ["Pending", "Running", "Finished", "Failed"] as const;
export type State = (typeof states)[number];

export interface Workload extends Named {
  kind: string;
  state: State;
  queue: string;
  user: string;
  priority: number;
  pods: number;
  gpus: number;
  position: number | null;
  code: string;
  reason: string;
  estimatedStart: Time | null;
  estimate: string;
  created: Time | null;
  started: Time | null;
  expectedEnd: Time | null;
  where: string;
  cluster: string;
}

export type Health = "Ready" | "Cordoned" | "Tainted" | "NotReady" | "Sick";

export interface Pod extends Named {
  rank: number;
}

export interface ClusterNode {
  name: string;
  path: string[];
  gpus: number;
  freeGpus: number;
  health: Health;
  note: string;
  reserved: boolean;
  pods: Pod[];
}

export interface NodeList extends List<ClusterNode> {
  levels: string[];
}

export interface Quota {
  flavor: string;
  resource: string;
  used: number;
  entitled: number;
  borrowed: number;
  ceiling: number | null;
}

export interface Queue {
  name: string;
  parent: string;
  depth: number;
  fault: string;
  weight: number;
  share: number;
  pending: number;
  running: number;
  resources: Quota[];
  users: { user: string; gpus: number }[];
}

export interface Reservation extends Named {
  start: Time | null;
  end: Time | null;
  nodes: number;
  gpus: number;
}

export interface Group {
  name: string;
  nodes: number;
  target: number;
  minimum: number;
  maximum: number;
  gpusPerNode: number;
  price: number | null;
  note: string;
}

export interface Cluster {
  name: string;
  connected: boolean;
  note: string;
  price: number | null;
  pending: number;
  running: number;
}

export interface Explanation {
  workload: Workload;
  ahead: Workload[];
  changes: string[];
  account: string[];
}
