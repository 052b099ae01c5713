import { type Child, el, setChildren } from "./dom";

const GAP = 14;
const tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: "" });

export function showTooltip(pointer: MouseEvent, content: Child[]): void {
  if (!tooltip.isConnected) document.body.append(tooltip);
  setChildren(tooltip, content);
  tooltip.hidden = false;
  const beside = (at: number, size: number, limit: number) =>
    at + GAP + size <= limit ? at + GAP : Math.max(0, at - GAP - size);
  const x = beside(pointer.clientX, tooltip.offsetWidth, innerWidth);
  const y = beside(pointer.clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.translate = `${x}px ${y}px`;
}

export function hideTooltip(): void {
  tooltip.hidden = true;
}
