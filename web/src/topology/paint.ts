// Draws the part of the map that is in view.

import { number } from "../format";
import { CellPainter, type Scene } from "./cell";
import { cellIn, cellOf, characterWidth, padding, titleHeight } from "./layout";
import type { BlockBox, Layout, RackBox } from "./layout";
import type { Palette } from "./palette";
import { Pen, shorten } from "./pen";

function paintBlock(pen: Pen, palette: Palette, box: BlockBox): void {
  const { name, gpus, freeGpus } = box.block;
  const left = { x: box.x + padding, y: box.y + titleHeight / 2 + 1 };
  const right = { ...left, x: box.x + box.width - padding };
  const letters = Math.floor((right.x - left.x) / characterWidth);
  const free = `${number(freeGpus)} of ${number(gpus)} GPUs free`;
  pen.fill(box, palette.block, 8);
  pen.write(shorten(name, letters), left, { color: palette.text, font: "600 13px", align: "left" });
  if (gpus > 0 && name.length + free.length < letters) {
    pen.write(free, right, { color: palette.muted, font: "12px", align: "right" });
  }
}

function labelRack(pen: Pen, color: string, { size, labelWidth }: Layout, rack: RackBox): void {
  if (labelWidth === 0) return;
  const label = shorten(rack.name, Math.floor(labelWidth / characterWidth) - 1);
  const at = { x: rack.x - labelWidth, y: rack.y + size / 2 };
  pen.write(label, at, { color, font: `${Math.min(size, 12)}px`, align: "left" });
}

export function paintMap(
  context: CanvasRenderingContext2D,
  palette: Palette,
  layout: Layout,
  scene: Scene,
  view: { top: number; bottom: number },
): void {
  const pen = new Pen(context, palette.font);
  const cells = new CellPainter(pen, palette, scene, layout.size);
  const inView = (y: number, height: number) => y < view.bottom && y + height > view.top;
  for (const block of layout.blocks) {
    if (inView(block.y, block.height)) paintBlock(pen, palette, block);
  }
  for (const rack of layout.racks) {
    if (!inView(rack.y, rack.height)) continue;
    labelRack(pen, palette.muted, layout, rack);
    for (let index = rack.first; index < rack.first + rack.count; index++) {
      const at = cellIn(layout, rack, index);
      const node = scene.topology.nodes[index];
      if (node && inView(at.y, layout.size)) cells.paint(node, at);
    }
  }
  const selected = cellOf(layout, scene.selected ?? -1);
  if (selected) cells.markSelected(selected);
}
