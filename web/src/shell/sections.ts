import { capacity } from "../pages/capacity";
import { explanation } from "../pages/explanation";
import { missing } from "../pages/missing";
import { overview } from "../pages/overview";
import { queues } from "../pages/queues";
import { timeline } from "../pages/timeline";
import { topology } from "../pages/topology";
import { workloads } from "../pages/workloads";
import type { Route } from "../route";
import type { Page } from "./page";

export const sections = [
  { name: "", label: "Overview", page: overview },
  { name: "queues", label: "Queues", page: queues },
  { name: "workloads", label: "Workloads", page: workloads },
  { name: "topology", label: "Topology", page: topology },
  { name: "timeline", label: "Timeline", page: timeline },
  { name: "capacity", label: "Capacity", page: capacity },
];

export const sectionOf = ({ path }: Route) => sections.find(({ name }) => name === (path[0] ?? ""));

export function pageAt(route: Route): Page {
  const page = sectionOf(route)?.page ?? missing;
  if (page === workloads && route.path.length === 3) return explanation;
  return route.path.length <= 1 ? page : missing;
}
