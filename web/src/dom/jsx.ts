// JSX describes elements as plain values, which render.ts turns into DOM nodes.

export interface Props {
  /** Tells an element from its siblings when their order changes. */
  key?: string;
  children?: Child;
  class?: string;
  style?: Record<string, string>;
  /** Assigned to the element itself, where the rest become attributes. */
  properties?: object;
  on?: { [Type in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[Type]) => void };
  [attribute: string]: unknown;
}

export interface Tag {
  name: string;
  props: Props;
  children: Child[];
}

export type Child = Tag | string | number | boolean | null | undefined | Child[];

type Component = (props: never) => Child;

export function h(name: string | Component, props: Props | null, ...children: Child[]): Child {
  if (typeof name === "string") return { name, props: props ?? {}, children };
  return name({ ...props, children } as never);
}

export const Fragment = ({ children }: { children?: Child }): Child => children;

declare global {
  namespace JSX {
    type Element = Child;
    type ElementType = string | Component;
    type IntrinsicElements = Record<string, Props>;
    interface ElementChildrenAttribute {
      children: unknown;
    }
  }
}
