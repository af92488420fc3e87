import type { ClusterNode } from "../api/types";
import { h } from "../dom/jsx";
import { amend, idOf } from "../route";
import type { Scene } from "./cell";
import { move } from "./keys";
import { cellOf, cellSizes, fittingSize, layOut, nodeAt, titleHeight, type Layout } from "./layout";
import { paintMap } from "./paint";
import { readPalette } from "./palette";

interface Model extends Scene {
  /** The size of a cell in pixels. Without one, the map fits the space that it has. */
  size: number | undefined;
}

const gangsOn = ({ pods }: ClusterNode) => [...new Set(pods.filter(({ name }) => name).map(idOf))];

/** Scrolls over the whole map, with a canvas that covers only what is in view. */
class MapElement extends HTMLElement {
  private readonly extent = document.createElement("div");
  private readonly canvas = document.createElement("canvas");
  private readonly resizes = new ResizeObserver(() => this.arrange());
  private shown: Model | undefined;
  private layout: Layout = layOut([], 1, 0);
  /** What was last scrolled to, so that an update does not scroll there again. */
  private revealed: { node?: string; gang?: string; size?: number } = {};
  private frame: number | undefined;

  constructor() {
    super();
    this.extent.append(this.canvas);
    this.addEventListener("scroll", this.repaint, { passive: true });
    this.addEventListener("keydown", (event) => this.press(event));
    this.addEventListener("click", (event) => this.select(this.nodeUnder(event), { light: true }));
    this.addEventListener("pointermove", (event) => this.hover(event));
  }

  connectedCallback(): void {
    this.append(this.extent);
    this.resizes.observe(this);
    addEventListener("themechange", this.repaint);
  }

  disconnectedCallback(): void {
    this.resizes.disconnect();
    removeEventListener("themechange", this.repaint);
  }

  set model(model: Model) {
    this.shown = model;
    if (this.isConnected) this.arrange();
  }

  zoom(steps: 1 | -1): void {
    const size = cellSizes[cellSizes.indexOf(this.layout.size) + steps];
    if (size) amend({ size });
  }

  private arrange(): void {
    if (!this.shown) return;
    const { blocks } = this.shown.topology;
    const size = this.shown.size ?? fittingSize(blocks, this.clientWidth, this.clientHeight);
    this.layout = layOut(blocks, size, this.clientWidth);
    this.extent.style.height = `${Math.max(this.layout.height, this.clientHeight)}px`;
    this.canvas.style.height = `${this.clientHeight}px`;
    this.revealChange(this.shown);
    this.repaint();
  }

  private revealChange({ topology, selected, lit, size }: Model): void {
    const before = this.revealed;
    const now = { node: topology.nodes[selected ?? -1]?.name, gang: lit?.id, size };
    this.revealed = now;
    if (now.node === before.node && now.gang === before.gang && now.size === before.size) return;
    const cell = cellOf(this.layout, selected ?? lit?.members[0]?.node ?? -1);
    if (!cell) return;
    const least = cell.y + this.layout.size + titleHeight - this.clientHeight;
    const most = cell.y - 2 * titleHeight;
    // The rest of a gang lies below its first node.
    if (selected === undefined && this.scrollTop < least) this.scrollTop = most;
    else this.scrollTop = Math.min(Math.max(this.scrollTop, least), most);
  }

  private readonly repaint = (): void => {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.paint();
    });
  };

  private paint(): void {
    const { canvas, clientWidth, clientHeight, scrollTop } = this;
    const context = canvas.getContext("2d");
    if (!context || !this.shown) return;
    const width = Math.round(clientWidth * devicePixelRatio);
    const height = Math.round(clientHeight * devicePixelRatio);
    // Setting a size allocates the canvas anew, even if it is the same.
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -Math.round(scrollTop));
    const view = { top: scrollTop, bottom: scrollTop + clientHeight };
    paintMap(context, readPalette(this), this.layout, this.shown, view);
  }

  private nodeUnder({ clientX, clientY }: MouseEvent): number | undefined {
    const { left, top } = this.extent.getBoundingClientRect();
    return nodeAt(this.layout, { x: clientX - left, y: clientY - top });
  }

  private hover(event: PointerEvent): void {
    const node = this.shown?.topology.nodes[this.nodeUnder(event) ?? -1];
    this.canvas.title = node ? [node.name, ...gangsOn(node)].join("\n") : "";
  }

  /** Selecting the same node again highlights its next gang, and at last none. */
  private select(index: number | undefined, { light }: { light: boolean }): void {
    const node = this.shown?.topology.nodes[index ?? -1];
    if (!light) {
      amend({ node: node?.name });
      return;
    }
    const gangs = node ? gangsOn(node) : [];
    const from = index === this.shown?.selected ? gangs.indexOf(this.shown?.lit?.id ?? "") : -1;
    amend({ node: node?.name, workload: gangs[from + 1] });
  }

  private press(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const selected = this.shown?.selected;
    const start = this.shown?.lit?.members[0]?.node ?? 0;
    const target = move(this.layout, selected ?? start, key);
    if (target !== undefined) {
      const entering = selected === undefined && key.startsWith("Arrow");
      this.select(entering ? start : target, { light: false });
    } else if (key === "Enter") this.select(selected, { light: true });
    else if (key === "Escape") this.select(undefined, { light: true });
    else if (key === "+" || key === "=") this.zoom(1);
    else if (key === "-") this.zoom(-1);
    else return;
    event.preventDefault();
  }
}

customElements.define("muster-map", MapElement);

export const zoomMap = (steps: 1 | -1): void =>
  document.querySelector<MapElement>("muster-map")?.zoom(steps);

export const NodeMap = (model: Model) => (
  <muster-map
    tabindex="0"
    role="application"
    aria-label="Map of nodes"
    aria-description="Arrow keys move, Enter lights up a gang, Escape clears, plus and minus zoom"
    properties={{ model }}
  />
);
