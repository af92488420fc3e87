// Works out, once for each list of nodes, what the map and its panels need.

import type { ClusterNode, Named, Pod } from "../api/types";
import { idOf } from "../route";

export const gangColors = 10;

export interface Rack {
  name: string;
  /** The rack's nodes are a contiguous range of the list. */
  first: number;
  count: number;
}

export interface Block {
  name: string;
  racks: Rack[];
  gpus: number;
  freeGpus: number;
}

export interface Gang extends Named {
  id: string;
  color: number;
  /** Each rank, with the index of its node. */
  members: { rank: number; node: number }[];
}

export interface TopologyModel {
  nodes: ClusterNode[];
  blocks: Block[];
  /** By id, the largest first. */
  gangs: Map<string, Gang>;
  /** Each pod's gang, kept so that drawing a frame hashes no names. */
  gangOf: Map<Pod, Gang>;
  unhealthy: ClusterNode[];
}

/** The lowest level of the network counts as the rack, and all above it as the block. */
function findBlocks(nodes: ClusterNode[]): Block[] {
  const blocks: Block[] = [];
  for (const [index, { path, gpus, freeGpus }] of nodes.entries()) {
    const blockName = path.slice(0, -1).filter(Boolean).join(" / ");
    const rackName = path.at(-1) ?? "";
    let block = blocks.at(-1);
    if (block?.name !== blockName) {
      block = { name: blockName, racks: [], gpus: 0, freeGpus: 0 };
      blocks.push(block);
    }
    const rack = block.racks.at(-1);
    if (rack?.name === rackName) rack.count++;
    else block.racks.push({ name: rackName, first: index, count: 1 });
    block.gpus += gpus;
    block.freeGpus += freeGpus;
  }
  return blocks;
}

function findGangs(nodes: ClusterNode[]): Map<Pod, Gang> {
  const gangOf = new Map<Pod, Gang>();
  const gangs = new Map<string, Gang>();
  for (const [node, { pods }] of nodes.entries()) {
    for (const pod of pods) {
      const { namespace, name, rank } = pod;
      if (!name) continue;
      const id = idOf(pod);
      const gang = gangs.get(id) ?? { id, namespace, name, color: 0, members: [] };
      gang.members.push({ rank, node });
      gangs.set(id, gang);
      gangOf.set(pod, gang);
    }
  }
  return gangOf;
}

/** A gang keeps its color from one update to the next, and a new one takes the rarest. */
function assignColors(gangs: Gang[], before: Map<string, Gang> | undefined): void {
  const uses = new Array<number>(gangColors).fill(0);
  const paint = (gang: Gang, color: number) => {
    gang.color = color;
    uses[color] = (uses[color] ?? 0) + 1;
  };
  const newcomers: Gang[] = [];
  for (const gang of gangs) {
    const earlier = before?.get(gang.id);
    if (earlier) paint(gang, earlier.color);
    else newcomers.push(gang);
  }
  for (const gang of newcomers) paint(gang, uses.indexOf(Math.min(...uses)));
}

let latest: TopologyModel | undefined;

export function buildTopology(nodes: ClusterNode[]): TopologyModel {
  if (latest?.nodes === nodes) return latest;
  const gangOf = findGangs(nodes);
  const gangs = [...new Set(gangOf.values())];
  assignColors(gangs, latest?.gangs);
  gangs.sort((a, b) => b.members.length - a.members.length);
  latest = {
    nodes,
    blocks: findBlocks(nodes),
    gangs: new Map(gangs.map((gang) => [gang.id, gang])),
    gangOf,
    unhealthy: nodes.filter(({ health }) => health !== "Ready"),
  };
  return latest;
}
