import { rackOf, type Layout } from "./layout";

/** The node a row up or down, which may be in the rack before or after. */
function rowAway(layout: Layout, node: number, direction: 1 | -1): number {
  const { columns, racks } = layout;
  const rack = rackOf(layout, node);
  if (!rack) return node;
  const lastRow = (count: number) => Math.ceil(count / columns) - 1;
  const row = Math.floor((node - rack.first) / columns) + direction;
  const leaves = row < 0 || row > lastRow(rack.count);
  const target = leaves ? racks[racks.indexOf(rack) + direction] : rack;
  if (!target) return node;
  const entered = direction > 0 ? 0 : lastRow(target.count);
  const offset = (leaves ? entered : row) * columns + ((node - rack.first) % columns);
  return target.first + Math.min(offset, target.count - 1);
}

/** The node that a key leads to, or nothing for a key that does not move. */
export function move(layout: Layout, node: number, key: string): number | undefined {
  const lastRack = layout.racks.at(-1);
  const last = lastRack ? lastRack.first + lastRack.count - 1 : 0;
  const blockStarts = layout.blocks.map(({ racks }) => racks[0]?.first ?? 0);
  switch (key) {
    case "ArrowLeft":
      return Math.max(node - 1, 0);
    case "ArrowRight":
      return Math.min(node + 1, last);
    case "ArrowUp":
      return rowAway(layout, node, -1);
    case "ArrowDown":
      return rowAway(layout, node, 1);
    case "PageUp":
      return blockStarts.findLast((first) => first < node) ?? node;
    case "PageDown":
      return blockStarts.find((first) => first > node) ?? node;
    case "Home":
      return 0;
    case "End":
      return last;
    default:
      return undefined;
  }
}
