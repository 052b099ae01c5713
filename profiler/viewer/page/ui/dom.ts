// Builds elements. Strings always become text nodes or attribute values, never markup.

export type Child = Node | string | null | false;
export type Attributes = Record<string, string | number>;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  setChildren(element, children);
  return element;
}

export function setChildren(element: Element, children: Child[]): void {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(attributes: Attributes, press: () => void, ...children: Child[]) {
  const element = el("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", press);
  return element;
}

/** Rows of a name and a value. Those with an empty value are left out. */
export function facts(rows: [name: Child, value: Child][]): HTMLElement {
  const cells = rows.flatMap(([name, value]) =>
    value ? [el("dt", {}, name), el("dd", {}, value)] : [],
  );
  return el("dl", { class: "facts" }, ...cells);
}

/** Clears the canvas and returns a context that draws in CSS pixels. */
export function prepareCanvas(canvas: HTMLCanvasElement, width: number, height: number) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  if (context === null) throw new Error("this browser cannot draw on a canvas");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Calls `resized` once the element is shown, and whenever its size has changed. */
export function onResize(element: HTMLElement, resized: () => void): void {
  new ResizeObserver(() => requestAnimationFrame(resized)).observe(element);
}

export function hasModifier(event: KeyboardEvent): boolean {
  return event.ctrlKey || event.metaKey || event.altKey;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}
