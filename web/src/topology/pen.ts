import type { Box, Point } from "./layout";

interface Lettering {
  color: string;
  /** Weight and size, as in CSS. */
  font: string;
  align?: CanvasTextAlign;
}

export const shorten = (text: string, letters: number): string =>
  text.length > letters ? `${text.slice(0, Math.max(letters - 1, 0))}…` : text;

export const square = ({ x, y }: Point, side: number, inset = 0): Box => ({
  x: x + inset,
  y: y + inset,
  width: side - 2 * inset,
  height: side - 2 * inset,
});

/** The few strokes that the map is made of. */
export class Pen {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly fontFamily: string,
  ) {
    context.textBaseline = "middle";
    context.lineWidth = 2;
  }

  fill({ x, y, width, height }: Box, color: string, radius = 0): void {
    const { context } = this;
    context.fillStyle = color;
    // Plain rectangles are cheaper, which counts when cells are small and many.
    if (radius < 2) {
      context.fillRect(x, y, width, height);
    } else {
      context.beginPath();
      context.roundRect(x, y, width, height, radius);
      context.fill();
    }
  }

  tint(box: Box, color: string, opacity: number): void {
    this.context.globalAlpha = opacity;
    this.fill(box, color);
    this.context.globalAlpha = 1;
  }

  outline(
    { x, y, width, height }: Box,
    color: string,
    radius: number,
    dashes: number[] = [],
  ): void {
    const { context } = this;
    context.strokeStyle = color;
    context.setLineDash(dashes);
    context.beginPath();
    context.roundRect(x, y, width, height, radius);
    context.stroke();
  }

  write(text: string, { x, y }: Point, { color, font, align = "center" }: Lettering): void {
    const { context } = this;
    context.font = `${font} ${this.fontFamily}`;
    context.fillStyle = color;
    context.textAlign = align;
    context.fillText(text, x, y);
  }
}
