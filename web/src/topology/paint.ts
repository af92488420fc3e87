// Draws the part of the map that is in view.

import type { ClusterNode, Health, Pod } from "../api/types";
import { number } from "../format";
import { idOf } from "../route";
import {
  cellIn,
  cellOf,
  characterWidth,
  padding,
  titleHeight,
  type BlockBox,
  type Box,
  type Layout,
  type Point,
  type RackBox,
} from "./layout";
import type { Palette } from "./palette";
import type { Gang, Survey } from "./survey";

// The least sizes of a cell that leave room for each detail.
const rankSize = 24;
const gpuSize = 36;
const nameSize = 72;
const mostGpuMarks = 16;
const mostNamedGangs = 4;
/** The share of a cell that its gangs divide. The GPUs are marked below it. */
const bandsHeight = 0.78;

const healthSigns: Record<Health, string> = {
  Ready: "",
  Cordoned: "–",
  Tainted: "T",
  NotReady: "×",
  Sick: "!",
};

export interface Scene {
  survey: Survey;
  /** "use" or "health"; anything else colors by workload. */
  coloring: string | undefined;
  lit: Gang | undefined;
  selected: number | undefined;
}

const shorten = (text: string, letters: number) =>
  text.length > letters ? `${text.slice(0, Math.max(letters - 1, 0))}…` : text;

/** A gang with several pods on the node shows its lowest rank and a plus. */
const ranksByGang = (pods: Pod[]) =>
  [...new Set(pods.map(idOf))].map((id) => {
    const own = pods.filter((pod) => idOf(pod) === id);
    const lowest = Math.min(...own.map(({ rank }) => rank));
    return { name: own[0]?.name ?? "", ranks: `${lowest}${own.length > 1 ? "+" : ""}` };
  });

export class Painter {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly palette: Palette,
    private readonly layout: Layout,
    private readonly scene: Scene,
  ) {}

  paint(top: number, bottom: number): void {
    const inView = ({ y, height }: Box) => y < bottom && y + height > top;
    this.context.textBaseline = "middle";
    for (const block of this.layout.blocks.filter(inView)) {
      this.block(block);
      for (const rack of block.racks.filter(inView)) this.rack(rack, top, bottom);
    }
    const { selected } = this.scene;
    const cell = selected === undefined ? undefined : cellOf(this.layout, selected);
    if (cell) this.outline(cell, this.palette.text, -2);
  }

  private fill(
    color: string,
    { x, y }: Point,
    width: number,
    height: number,
    radius: number,
  ): void {
    const { context } = this;
    context.fillStyle = color;
    // Plain rectangles are several times cheaper, which counts when cells are many.
    if (radius < 2) {
      context.fillRect(x, y, width, height);
    } else {
      context.beginPath();
      context.roundRect(x, y, width, height, radius);
      context.fill();
    }
  }

  private outline({ x, y }: Point, color: string, inset: number, dashes: number[] = []): void {
    const { context, layout } = this;
    const side = layout.size - 2 * inset;
    context.strokeStyle = color;
    context.lineWidth = 2;
    context.setLineDash(dashes);
    context.beginPath();
    context.roundRect(x + inset, y + inset, side, side, Math.max(this.radius - inset, 0));
    context.stroke();
  }

  private text(
    text: string,
    { x, y }: Point,
    color: string,
    font: string,
    align: CanvasTextAlign,
  ): void {
    const { context } = this;
    context.font = `${font} ${this.palette.font}`;
    context.fillStyle = color;
    context.textAlign = align;
    context.fillText(text, x, y);
  }

  private get radius(): number {
    return Math.min(this.layout.size / 9, 7);
  }

  private block(box: BlockBox): void {
    const { palette } = this;
    const { name, gpus, freeGpus } = box.block;
    this.fill(palette.block, box, box.width, box.height, 8);
    const y = box.y + titleHeight / 2 + 1;
    const free = gpus > 0 ? `${number(freeGpus)} of ${number(gpus)} GPUs free` : "";
    const letters = Math.floor((box.width - 2 * padding) / characterWidth);
    this.text(shorten(name, letters), { x: box.x + padding, y }, palette.text, "600 13px", "left");
    if (name.length + free.length < letters) {
      this.text(free, { x: box.x + box.width - padding, y }, palette.muted, "12px", "right");
    }
  }

  private rack(rack: RackBox, top: number, bottom: number): void {
    const { size, labelWidth } = this.layout;
    if (labelWidth > 0) {
      const label = shorten(rack.name, Math.floor(labelWidth / characterWidth) - 1);
      const at = { x: rack.x - labelWidth, y: rack.y + size / 2 };
      this.text(label, at, this.palette.muted, size < rankSize ? "10px" : "12px", "left");
    }
    for (let index = rack.first; index < rack.first + rack.count; index++) {
      const cell = cellIn(this.layout, rack, index);
      const node = this.scene.survey.nodes[index];
      if (node && cell.y < bottom && cell.y + size > top) this.node(node, cell);
    }
  }

  private node(node: ClusterNode, cell: Point): void {
    const { lit, survey } = this.scene;
    const pods = lit ? node.pods.filter((pod) => survey.gangOf.get(pod) === lit) : node.pods;
    const dimmed = lit !== undefined && pods.length === 0;
    this.body(node, dimmed ? node.pods : pods, cell);
    if (dimmed) this.veil(cell);
    if (node.reserved) this.reservation(cell);
    if (node.health !== "Ready") this.health(node.health, cell);
  }

  /** One for each workload on the node. */
  private colors(node: ClusterNode, pods: Pod[]): string[] {
    const { palette, scene } = this;
    const busy = node.freeGpus < node.gpus;
    if (scene.coloring === "health")
      return [node.health === "Ready" ? palette.health.Ready : palette.idle];
    if (scene.coloring === "use") return [busy ? palette.use : palette.idle];
    if (pods.length === 0) return [busy ? palette.other : palette.idle];
    const gangs = new Set(pods.map((pod) => scene.survey.gangOf.get(pod)));
    return [...gangs].map((gang) => palette.gangs[gang?.color ?? -1] ?? palette.other);
  }

  private body(node: ClusterNode, pods: Pod[], cell: Point): void {
    const { size } = this.layout;
    const { idle, ink, muted } = this.palette;
    const colors = this.colors(node, pods);
    // Each band covers the foot of the one before, so that the corners stay round.
    colors.forEach((color, index) => {
      const top = (bandsHeight * size * index) / colors.length;
      this.fill(color, { x: cell.x, y: cell.y + top }, size, size - top, this.radius);
    });
    const color = colors[0] === idle ? muted : ink;
    if (size >= gpuSize) this.gpus(node, cell, color);
    else if (node.freeGpus > 0 && colors[0] !== idle && this.scene.coloring !== "health") {
      this.fill(idle, cell, size, (0.8 * size * node.freeGpus) / node.gpus, 0);
    }
    if (size >= rankSize) this.labels(pods, cell, color);
  }

  private labels(pods: Pod[], { x, y }: Point, color: string): void {
    const { size } = this.layout;
    const write = (text: string, height: number, font: string) =>
      this.text(text, { x: x + size / 2, y: y + size * height }, color, font, "center");
    const letters = Math.floor((size - 4) / 6.2);
    const gangs = ranksByGang(pods);
    const [only] = gangs;
    if (!only) return;
    if (gangs.length > 1 && gangs.length <= mostNamedGangs && size >= nameSize) {
      gangs.forEach(({ name, ranks }, index) => {
        const label = `${shorten(name, letters - ranks.length - 2)} · ${ranks}`;
        write(label, (bandsHeight * (index + 0.55)) / gangs.length, "500 11px");
      });
      return;
    }
    const label = gangs.length > 1 ? `×${gangs.length}` : only.ranks;
    const pixels = Math.min(8 + size / 7, (1.5 * size) / label.length);
    write(label, size >= nameSize || size < gpuSize ? 0.53 : 0.43, `600 ${pixels}px`);
    if (gangs.length === 1 && size >= nameSize)
      write(shorten(only.name, letters), 0.22, "500 11px");
  }

  /** A mark for each GPU, solid when it is in use. */
  private gpus({ gpus, freeGpus }: ClusterNode, { x, y }: Point, color: string): void {
    const {
      context,
      layout: { size },
    } = this;
    const marks = Math.min(Math.ceil(gpus), mostGpuMarks);
    const used = Math.ceil((marks * (gpus - freeGpus)) / gpus);
    const margin = size / 8;
    const pitch = (size - 2 * margin + 1) / marks;

    for (let mark = 0; mark < marks; mark++) {
      context.globalAlpha = mark < used ? 0.7 : 0.2;
      const at = { x: x + margin + mark * pitch, y: y + size - margin - size / 14 };
      this.fill(color, at, pitch * 0.75, size / 14, 0);
    }
    context.globalAlpha = 1;
  }

  private veil(cell: Point): void {
    const { context, layout } = this;
    context.globalAlpha = 0.72;
    this.fill(this.palette.block, cell, layout.size, layout.size, 0);
    context.globalAlpha = 1;
  }

  private reservation(cell: Point): void {
    const { size } = this.layout;
    if (size >= rankSize) this.outline(cell, this.palette.text, 1, [4, 3]);
    else
      this.fill(
        this.palette.text,
        { x: cell.x + size / 3, y: cell.y + size / 3 },
        size / 3,
        size / 3,
        0,
      );
  }

  private health(health: Health, cell: Point): void {
    const { size } = this.layout;
    const color = this.palette.health[health];
    if (size < rankSize) {
      this.fill(color, cell, size, size, this.radius);
      return;
    }
    const side = Math.min(size / 2, 18);
    const corner = { x: cell.x + size - side + 2, y: cell.y - 2 };
    const middle = { x: corner.x + side / 2, y: corner.y + side / 2 + 0.5 };
    this.outline(cell, color, 1);
    this.fill(color, corner, side, side, side / 2);
    this.text(healthSigns[health], middle, this.palette.surface, `700 ${side * 0.7}px`, "center");
  }
}
