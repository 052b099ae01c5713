// Puts the parts of a profile's page together, and redraws them when the session changes.

import { ROOT } from "../analysis/tree";
import type { Profile } from "../data/profile";
import { commandLine } from "../state/command_line";
import { Session } from "../state/session";
import type { Tab } from "../state/state";
import { button, el, setChildren } from "../ui/dom";
import { pageHeader } from "../ui/page_header";
import { onThemeChange } from "../ui/theme";
import { hideTooltip } from "../ui/tooltip";
import { showSelectionMenu } from "./actions";
import { breadcrumbs } from "./breadcrumbs";
import { emptyMessage } from "./empty_message";
import { FlameGraph } from "./flame_graph";
import { FunctionTable } from "./function_table";
import { type KeyTargets, listenForKeys, showHelp } from "./keys";
import { MarkerTable } from "./marker_table";
import type { Panel } from "./panel";
import { recordingChips, recordingNotices, showRecordingDetails } from "./recording";
import { Sidebar } from "./sidebar";
import { SourceView } from "./source_view";
import { Timeline } from "./timeline";
import { Toolbar } from "./toolbar";
import { TreeTable } from "./tree_table";

export class ProfilePage {
  private readonly session: Session;
  private readonly panels: Record<Tab, Panel>;
  private readonly timeline: Timeline;
  private readonly toolbar: Toolbar;
  private readonly sidebar: Sidebar;
  private readonly notices = el("div", { class: "notices", role: "status" });
  private readonly breadcrumbs = el("nav", { class: "breadcrumbs", "aria-label": "Breadcrumbs" });
  private readonly panelArea = el("div", { class: "panel", role: "tabpanel" });
  private readonly empty = el("div", { class: "empty", tabindex: 0 });
  private readonly command = el("code");

  constructor(profile: Profile) {
    const session = new Session(profile);
    this.session = session;
    this.timeline = new Timeline(session);
    this.toolbar = new Toolbar(session);
    this.sidebar = new Sidebar(session);
    this.panels = {
      flame: new FlameGraph(session),
      tree: new TreeTable(session),
      functions: new FunctionTable(session),
      source: new SourceView(session),
      markers: new MarkerTable(session),
    };
  }

  mount(): void {
    const { session } = this;
    const targets: KeyTargets = {
      searchBox: this.toolbar.searchBox,
      focusPanel: () => this.focusPanel(),
      showMenu: () => showSelectionMenu(session, this.panels[session.state.tab].menuPoint()),
    };
    const header = pageHeader(session.profile.title, recordingChips(session.profile), [
      button({}, () => showRecordingDetails(session.profile), "Details"),
      button({ title: "List the keys (?)" }, () => showHelp(session, targets), "Keys"),
    ]);
    const copy = () => navigator.clipboard?.writeText(commandLine(session.profile, session.state));
    document.body.classList.add("fills-window");
    setChildren(document.body, [
      header,
      this.notices,
      this.timeline.element,
      this.toolbar.element,
      this.breadcrumbs,
      el("main", {}, this.panelArea, this.sidebar.element),
      ...(session.profile.command.length === 0
        ? []
        : [
            el(
              "footer",
              {},
              el("span", {}, "Same figures:"),
              this.command,
              button({}, copy, "Copy"),
            ),
          ]),
    ]);
    listenForKeys(session, targets);
    session.onChange(() => this.render());
    onThemeChange(() => this.render());
    this.render();
    this.focusPanel();
  }

  private focusPanel(): void {
    this.panelArea.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
  }

  private render(): void {
    const { session } = this;
    const notices = [
      ...session.problems,
      ...session.profile.warnings,
      ...recordingNotices(session.profile),
    ];
    hideTooltip();
    setChildren(
      this.notices,
      notices.map((notice) => el("p", {}, notice)),
    );
    setChildren(this.breadcrumbs, breadcrumbs(session));
    this.command.textContent = commandLine(session.profile, session.state);
    this.toolbar.render();
    this.sidebar.render();
    this.renderPanel();
    this.timeline.render();
    // The element that had the focus may be gone.
    if (document.activeElement === document.body) this.focusPanel();
  }

  private renderPanel(): void {
    const { state, view } = this.session;
    const isEmpty = state.tab !== "markers" && !view.upright.total.has(ROOT);
    const element = isEmpty ? this.empty : this.panels[state.tab].element;
    if (element.parentElement !== this.panelArea) this.panelArea.replaceChildren(element);
    this.sidebar.element.hidden = isEmpty;
    if (isEmpty) setChildren(this.empty, emptyMessage(this.session));
    else this.panels[state.tab].render();
  }
}
