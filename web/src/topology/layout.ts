// Where blocks, racks and nodes go on the map. Blocks flow like words, and a rack is a row of cells.

import type { Block, Rack } from "./model";

export const cellSizes = [6, 10, 16, 24, 36, 52, 72, 96];
export const padding = 12;
export const titleHeight = 36;
export const characterWidth = 7;

const smallestFittedSize = 10;
const smallestLabelledSize = 10;
const longestLabel = 14;
const racksInColumn = 32;
const leastRackWidth = 150;

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** The box holds the cells. The label is to its left. */
export type RackBox = Box & Rack;

export interface BlockBox extends Box {
  block: Block;
  racks: RackBox[];
}

interface Grid {
  size: number;
  /** The distance from one cell to the next. */
  pitch: number;
  /** Cells in a row, after which a rack wraps. */
  columns: number;
  labelWidth: number;
}

export interface Layout extends Grid {
  height: number;
  blocks: BlockBox[];
  racks: RackBox[];
}

const nameLength = ({ name }: Rack) => name.length;
const nodeCount = ({ count }: Rack) => count;
const most = (racks: Rack[], measure: (rack: Rack) => number) =>
  racks.reduce((largest, rack) => Math.max(largest, measure(rack)), 0);

function chooseGrid(blocks: Block[], size: number, width: number): Grid {
  const racks = blocks.flatMap((block) => block.racks);
  const letters = Math.min(most(racks, nameLength), longestLabel);
  const labelWidth =
    letters > 0 && size >= smallestLabelledSize ? letters * characterWidth + 10 : 0;
  const pitch = size + Math.min(Math.ceil(size / 8), 6);
  const fitting = Math.floor((width - 4 * padding - labelWidth) / pitch);
  return {
    size,
    pitch,
    labelWidth,
    columns: Math.max(fitting, 1),
  };
}

/** Lays a block out at the origin. A block with many racks puts them side by side. */
function shapeBlock(block: Block, grid: Grid, room: number): BlockBox {
  const { size, pitch, columns, labelWidth } = grid;
  const width = Math.min(most(block.racks, nodeCount), columns) * pitch - (pitch - size);
  const stride = Math.max(labelWidth + width, leastRackWidth) + padding;
  const fitting = Math.max(Math.floor((room - padding) / stride), 1);
  const abreast = Math.min(Math.ceil(block.racks.length / racksInColumn), fitting);
  const deep = Math.ceil(block.racks.length / abreast);
  let y = 0;
  let bottom = 0;
  const racks = block.racks.map((rack, index) => {
    if (index % deep === 0) y = titleHeight;
    const x = padding + Math.floor(index / deep) * stride + labelWidth;
    const box = { ...rack, x, y, width, height: Math.ceil(rack.count / columns) * pitch };
    y += box.height + (box.height > pitch ? pitch - size : 0);
    bottom = Math.max(bottom, y);
    return box;
  });
  const height = bottom - (pitch - size) + padding;
  return { block, racks, x: 0, y: 0, width: padding + abreast * stride, height };
}

export function layOut(blocks: Block[], size: number, width: number): Layout {
  const grid = chooseGrid(blocks, size, width);
  const boxes = blocks.map((block) => shapeBlock(block, grid, width - 2 * padding));
  let [x, y, height] = [padding, padding, 0];
  for (const box of boxes) {
    if (x > padding && x + box.width + padding > width) [x, y] = [padding, height];
    for (const part of [box, ...box.racks]) {
      part.x += x;
      part.y += y;
    }
    x += box.width + padding;
    height = Math.max(height, y + box.height + padding);
  }
  return { ...grid, height, blocks: boxes, racks: boxes.flatMap((box) => box.racks) };
}

/** The largest cells that need no scrolling, unless they would be too small to tell apart. */
export function fittingSize(blocks: Block[], width: number, height: number): number {
  const fits = (size: number) => layOut(blocks, size, width).height <= height;
  return cellSizes.filter((size) => size > smallestFittedSize).findLast(fits) ?? smallestFittedSize;
}

export const rackOf = ({ racks }: Layout, node: number): RackBox | undefined =>
  racks.find(({ first, count }) => node >= first && node < first + count);

export const cellIn = ({ pitch, columns }: Layout, rack: RackBox, node: number): Point => ({
  x: rack.x + ((node - rack.first) % columns) * pitch,
  y: rack.y + Math.floor((node - rack.first) / columns) * pitch,
});

export function cellOf(layout: Layout, node: number): Point | undefined {
  const rack = rackOf(layout, node);
  return rack && cellIn(layout, rack, node);
}

export function nodeAt({ racks, pitch, columns }: Layout, { x, y }: Point): number | undefined {
  const rack = racks.find(
    (box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height,
  );
  if (!rack) return undefined;
  const offset = Math.floor((y - rack.y) / pitch) * columns + Math.floor((x - rack.x) / pitch);
  return offset < rack.count ? rack.first + offset : undefined;
}
