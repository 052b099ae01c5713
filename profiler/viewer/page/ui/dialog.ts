import { button, type Child, el } from "./dom";

export function showDialog(title: string, content: Child[]): void {
  const dialog = el("dialog", { "aria-label": title });
  const close = button({}, () => dialog.close(), "Close");
  dialog.append(el("header", {}, el("h2", {}, title), close), el("div", {}, ...content));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog) dialog.close(); // The backdrop.
  });
  document.body.append(dialog);
  dialog.showModal();
}
