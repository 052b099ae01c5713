// A line that says what an action did, where nothing else would show it.

import { el } from "./dom";

const SHOWN_MS = 3000;
const toast = el("div", { class: "toast", role: "status" });
let timer = 0;

export function showToast(text: string): void {
  toast.textContent = text;
  document.body.append(toast);
  clearTimeout(timer);
  timer = setTimeout(() => toast.remove(), SHOWN_MS);
}

/** `what` names the text, as "the command" does. */
export async function copyText(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    showToast(`Copied ${what}.`);
  } catch {
    showToast(`The browser would not copy ${what}.`);
  }
}
