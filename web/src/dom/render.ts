// Changes the document in place to match a description, so that focus, scroll and selection
// survive an update. Strings only ever become text nodes and attribute values.

import type { Child, Props, Tag } from "./jsx";

const svgNamespace = "http://www.w3.org/2000/svg";
const notAttributes = new Set(["key", "style", "properties", "on"]);

const keys = new WeakMap<Node, string>();
const currentProps = new WeakMap<Element, Props>();

/** Keys count empty children too, so that a child keeps its key when a sibling comes or goes. */
function* flatten(child: Child, key: string): Generator<[string, Tag | string]> {
  if (Array.isArray(child)) {
    for (const [index, each] of child.entries()) {
      const own = typeof each === "object" && each && "props" in each ? each.props.key : undefined;
      yield* flatten(each, `${key}/${own ?? index}`);
    }
  } else if (typeof child === "string" || typeof child === "number") {
    yield [key, String(child)];
  } else if (child && child !== true) {
    yield [`${key}<${child.name}>`, child];
  }
}

function dispatch(this: Element, event: Event): void {
  currentProps.get(this)?.on?.[event.type as keyof HTMLElementEventMap]?.(event as never);
}

function updateProps(element: HTMLElement | SVGElement, props: Props): void {
  const before = currentProps.get(element) ?? {};
  currentProps.set(element, props);
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name] as string | number | boolean | undefined;
    if (notAttributes.has(name) || value === before[name]) continue;
    if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  // The content security policy allows styles through the object model only.
  for (const name of Object.keys({ ...before.style, ...props.style })) {
    element.style.setProperty(name, props.style?.[name] ?? null);
  }
  for (const [name, value] of Object.entries(props.properties ?? {})) {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
  }
  for (const type of Object.keys(props.on ?? {})) element.addEventListener(type, dispatch);
}

function create(parent: Element, wanted: Tag | string): ChildNode {
  if (typeof wanted === "string") return new Text();
  return wanted.name === "svg" || parent.namespaceURI === svgNamespace
    ? document.createElementNS(svgNamespace, wanted.name)
    : document.createElement(wanted.name);
}

function update(node: ChildNode, wanted: Tag | string): void {
  if (typeof wanted === "string") {
    if (node.nodeValue !== wanted) node.nodeValue = wanted;
    return;
  }
  const element = node as HTMLElement | SVGElement;
  // A custom element looks after its own children.
  if (!wanted.name.includes("-")) render(element, wanted.children);
  updateProps(element, wanted.props);
}

function arrange(parent: Element, nodes: ChildNode[]): void {
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    // Moving an element would blur it, so the others move around the one with the focus.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export function render(parent: Element, children: Child): void {
  const unused = new Map([...parent.childNodes].map((node) => [keys.get(node), node]));
  const nodes = Array.from(flatten(children, ""), ([key, wanted]) => {
    const node = unused.get(key) ?? create(parent, wanted);
    unused.delete(key);
    keys.set(node, key);
    update(node, wanted);
    return node;
  });
  arrange(parent, nodes);
}
