import { gangColors } from "./model";

/** A canvas cannot use the style sheet's variables, so they are read for it. */
export function readPalette(element: Element) {
  const style = getComputedStyle(element);
  const color = (name: string) => style.getPropertyValue(`--${name}`);
  return {
    font: style.fontFamily,
    text: color("text"),
    muted: color("muted"),
    surface: color("surface"),
    block: color("sunken"),
    idle: color("track"),
    other: color("other"),
    ink: color("ink"),
    accent: color("accent"),
    use: color("gang-0"),
    gangs: Array.from({ length: gangColors }, (_, index) => color(`gang-${index}`)),
    health: {
      Ready: color("ready"),
      Cordoned: color("closed"),
      Tainted: color("closed"),
      NotReady: color("bad"),
      Sick: color("bad"),
    },
  };
}

export type Palette = ReturnType<typeof readPalette>;
