import { button, clamp, el, hasModifier } from "./dom";
import { hideTooltip } from "./tooltip";

export interface MenuItem {
  label: string;
  /** The key that runs it, whether or not the menu is open. */
  key?: string;
  startsGroup?: boolean;
  run(): void;
}

export interface Point {
  x: number;
  y: number;
}

export function showMenu(at: Point, title: string, items: MenuItem[]): void {
  const opener = document.activeElement;
  const menu = el("div", { class: "menu", role: "menu", "aria-label": title });
  const close = () => {
    menu.removeEventListener("focusout", closeIfLeft);
    menu.remove();
    if (opener instanceof HTMLElement) opener.focus();
  };
  const closeIfLeft = (event: FocusEvent) => {
    if (!(event.relatedTarget instanceof Node && menu.contains(event.relatedTarget))) close();
  };
  const choose = (item: MenuItem) => {
    close();
    item.run();
  };
  const buttons = items.map((item) =>
    button(
      { role: "menuitem", class: item.startsGroup ? "starts-group" : "" },
      () => choose(item),
      el("span", {}, item.label),
      item.key ? el("kbd", {}, item.key) : null,
    ),
  );

  menu.addEventListener("focusout", closeIfLeft);
  // Some browsers do not focus a pressed button, which would close the menu before the click.
  menu.addEventListener("mousedown", (event) => event.preventDefault());
  menu.addEventListener("contextmenu", (event) => event.preventDefault());
  menu.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (hasModifier(event)) return;
    const focused = buttons.findIndex((candidate) => candidate.matches(":focus"));
    const item = items.find(({ key }) => key === event.key);
    if (event.key === "ArrowDown") buttons[(focused + 1) % buttons.length].focus();
    else if (event.key === "ArrowUp") buttons.at(focused - 1)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else if (item) choose(item);
    else return;
    event.preventDefault();
  });

  hideTooltip();
  menu.append(el("div", { class: "menu-title" }, title), ...buttons);
  document.body.append(menu);
  menu.style.left = `${clamp(at.x, 0, innerWidth - menu.offsetWidth)}px`;
  menu.style.top = `${clamp(at.y, 0, innerHeight - menu.offsetHeight)}px`;
  buttons[0].focus();
}
