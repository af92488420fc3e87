import { queryString, type Query } from "../query";
import type * as api from "./types";

/** The address of a view, which carries the type of its answer. */
export type View<Answer> = string & { readonly answer?: Answer };

const at = (path: string, query: Query = {}) =>
  `apis/views.muster.dev/v1/${path}${queryString(query)}`;

export const views = {
  overview: (): View<api.Overview> => at("overview"),
  workloads: (query: Query): View<api.List<api.Workload>> => at("workloads", query),
  nodes: (query: Query): View<api.NodeList> => at("nodes", query),
  queues: (): View<api.List<api.Queue>> => at("queues"),
  reservations: (query: Query): View<api.List<api.Reservation>> => at("reservations", query),
  groups: (): View<api.List<api.Group>> => at("groups"),
  clusters: (): View<api.List<api.Cluster>> => at("clusters"),
  explanation: (name: string, query: Query): View<api.Explanation> =>
    at(`explanations/${encodeURIComponent(name)}`, query),
};
