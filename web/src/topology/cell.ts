// Draws one node, in as much detail as its cell has room for.

import type { ClusterNode, Health, Pod } from "../api/types";
import { idOf } from "../route";
import type { Point } from "./layout";
import type { Palette } from "./palette";
import { shorten, square, type Pen } from "./pen";
import type { Gang, TopologyModel } from "./model";

// The least sizes of a cell that leave room for each detail.
const rankSize = 24;
const gpuSize = 36;
const nameSize = 72;

const mostGpuMarks = 16;
const mostNamedGangs = 4;
const nameFont = "500 11px";
const nameLetterWidth = 6.2;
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
  topology: TopologyModel;
  /** "use" or "health"; anything else colors by gang. */
  coloring: string | undefined;
  lit: Gang | undefined;
  selected: number | undefined;
}

/** A gang with several pods on the node shows its lowest rank and a plus. */
const ranksByGang = (pods: Pod[]) =>
  [...new Set(pods.map(idOf))].map((id) => {
    const own = pods.filter((pod) => idOf(pod) === id);
    const lowest = Math.min(...own.map(({ rank }) => rank));
    return { name: own[0]?.name ?? "", ranks: `${lowest}${own.length > 1 ? "+" : ""}` };
  });

export class CellPainter {
  private readonly radius: number;

  constructor(
    private readonly pen: Pen,
    private readonly palette: Palette,
    private readonly scene: Scene,
    private readonly size: number,
  ) {
    this.radius = Math.min(size / 9, 7);
  }

  paint(node: ClusterNode, at: Point): void {
    const { lit, topology } = this.scene;
    const litPods = lit ? node.pods.filter((pod) => topology.gangOf.get(pod) === lit) : [];
    this.body(node, litPods.length > 0 ? litPods : node.pods, at);
    if (lit && litPods.length === 0) this.pen.tint(square(at, this.size), this.palette.block, 0.72);
    if (node.reserved) this.reservation(at);
    if (node.health !== "Ready") this.health(node.health, at);
  }

  markSelected(at: Point): void {
    this.pen.outline(square(at, this.size, -2), this.palette.text, this.radius + 2);
  }

  /** Returns a color for each band of the cell. */
  private colors(node: ClusterNode, pods: Pod[]): string[] {
    const { idle, use, other, gangs, health } = this.palette;
    const { coloring, topology } = this.scene;
    const busy = node.freeGpus < node.gpus;
    if (coloring === "health") return [node.health === "Ready" ? health.Ready : idle];
    if (coloring === "use") return [busy ? use : idle];
    if (pods.length === 0) return [busy ? other : idle];
    const present = new Set(pods.map((pod) => topology.gangOf.get(pod)));
    return [...present].map((gang) => gangs[gang?.color ?? -1] ?? other);
  }

  private body(node: ClusterNode, pods: Pod[], at: Point): void {
    const { pen, size } = this;
    const { idle, ink, muted } = this.palette;
    const colors = this.colors(node, pods);
    // Each band covers the foot of the one before, so that the corners stay round.
    colors.forEach((color, index) => {
      const top = (bandsHeight * size * index) / colors.length;
      pen.fill({ x: at.x, y: at.y + top, width: size, height: size - top }, color, this.radius);
    });
    const isIdle = colors[0] === idle;
    if (size >= gpuSize) {
      this.gpus(node, at, isIdle ? muted : ink);
    } else if (node.freeGpus > 0 && !isIdle && this.scene.coloring !== "health") {
      const height = (bandsHeight * size * node.freeGpus) / node.gpus;
      pen.tint({ ...at, width: size, height }, idle, 0.6);
    }
    if (size >= rankSize) this.labels(pods, at, isIdle ? muted : ink);
  }

  private labels(pods: Pod[], { x, y }: Point, color: string): void {
    const { pen, size } = this;
    const write = (text: string, height: number, font: string) =>
      pen.write(text, { x: x + size / 2, y: y + size * height }, { color, font });
    const letters = Math.floor((size - 4) / nameLetterWidth);
    const gangs = ranksByGang(pods);
    const [first] = gangs;
    if (!first) return;
    const isShared = gangs.length > 1;
    if (isShared && gangs.length <= mostNamedGangs && size >= nameSize) {
      gangs.forEach(({ name, ranks }, index) => {
        const label = `${shorten(name, letters - ranks.length - 2)} · ${ranks}`;
        write(label, (bandsHeight * (index + 0.55)) / gangs.length, nameFont);
      });
      return;
    }
    const label = isShared ? `×${gangs.length}` : first.ranks;
    const pixels = Math.min(8 + size / 7, (1.5 * size) / label.length);
    write(label, size >= nameSize || size < gpuSize ? 0.53 : 0.43, `600 ${pixels}px`);
    if (!isShared && size >= nameSize) write(shorten(first.name, letters), 0.22, nameFont);
  }

  /** A mark for each GPU, solid when it is in use. */
  private gpus({ gpus, freeGpus }: ClusterNode, at: Point, color: string): void {
    const { pen, size } = this;
    const marks = Math.min(Math.ceil(gpus), mostGpuMarks);
    const used = Math.ceil((marks * (gpus - freeGpus)) / gpus);
    const margin = size / 8;
    const pitch = (size - 2 * margin + 1) / marks;
    const height = size / 14;
    const y = at.y + size - margin - height;
    for (let mark = 0; mark < marks; mark++) {
      const x = at.x + margin + mark * pitch;
      pen.tint({ x, y, width: 0.75 * pitch, height }, color, mark < used ? 0.7 : 0.2);
    }
  }

  private reservation(at: Point): void {
    const { pen, palette, size } = this;
    if (size < rankSize) pen.fill(square(at, size, size / 3), palette.text);
    else pen.outline(square(at, size, 1), palette.text, this.radius - 1, [4, 3]);
  }

  private health(health: Health, at: Point): void {
    const { pen, palette, size } = this;
    const color = palette.health[health];
    if (size < rankSize) {
      pen.fill(square(at, size), color, this.radius);
      return;
    }
    const side = Math.min(size / 2, 18);
    const corner = { x: at.x + size - side + 2, y: at.y - 2 };
    const middle = { x: corner.x + side / 2, y: corner.y + side / 2 + 0.5 };
    pen.outline(square(at, size, 1), color, this.radius - 1);
    pen.fill(square(corner, side), color, side / 2);
    pen.write(healthSigns[health], middle, { color: palette.surface, font: `700 ${side * 0.7}px` });
  }
}
