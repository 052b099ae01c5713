// Puts the parts of a profile's page together, and redraws them when the session changes.

import type { Profile } from "../data/profile";
import { Session } from "../state/session";
import type { Tab } from "../state/state";
import { button, el, setChildren } from "../ui/dom";
import { pageHeader, showChips } from "../ui/page_header";
import { keepPlace } from "../ui/places";
import { restoreScrollPlaces, type ScrollPlaces, scrollPlacesOf } from "../ui/scroller";
import { onThemeChange } from "../ui/theme";
import { hideTooltip } from "../ui/tooltip";
import { showActions } from "./actions";
import { breadcrumbs } from "./breadcrumbs";
import { emptyMessage } from "./empty_message";
import { FlameGraph } from "./flame_graph";
import { Footer } from "./footer";
import { FunctionTable } from "./function_table";
import { GroupTable } from "./group_table";
import { type KeyTargets, listenForKeys, showHelp } from "./keys";
import { MarkerTable } from "./marker_table";
import { Notices } from "./notices";
import type { Panel } from "./panel";
import { recordingChips } from "./recording";
import { Sidebar } from "./sidebar";
import { SourceView } from "./source_view";
import { StateKey } from "./state_key";
import { TimeChart } from "./time_chart";
import { Timeline } from "./timeline";
import { Toolbar } from "./toolbar";
import { TreeTable } from "./tree_table";

export class ProfilePage {
  private readonly session: Session;
  private readonly panels: Record<Tab, Panel>;
  private readonly notices: Notices;
  private readonly timeline: Timeline;
  private readonly stateKey: StateKey;
  private readonly toolbar: Toolbar;
  private readonly sidebar: Sidebar;
  private readonly footer: Footer;
  private readonly breadcrumbs = el("nav", { class: "breadcrumbs", "aria-label": "Breadcrumbs" });
  private readonly panelArea = el("div", { class: "panel", role: "tabpanel" });
  private readonly empty = el("div", { class: "empty", tabindex: 0 });
  private readonly scrollPlaces: Partial<Record<Tab, ScrollPlaces>>;
  private readonly drawnTabs = new Set<Tab>();
  /** Null while the message about an empty view stands in its place. */
  private shownTab: Tab | null = null;

  constructor(profile: Profile) {
    const session = new Session(profile);
    this.session = session;
    this.notices = new Notices(session);
    this.timeline = new Timeline(session);
    this.stateKey = new StateKey(session);
    this.toolbar = new Toolbar(session);
    this.sidebar = new Sidebar(session);
    this.footer = new Footer(session);
    this.panels = {
      flame: new FlameGraph(session),
      tree: new TreeTable(session),
      functions: new FunctionTable(session),
      source: new SourceView(session),
      markers: new MarkerTable(session),
      chart: new TimeChart(session),
      groups: new GroupTable(session),
    };
    this.scrollPlaces = keepPlace("scrolling", () => this.noteScrollPlaces()) ?? {};
  }

  mount(): void {
    const { session } = this;
    const panel = () => this.panels[session.state.tab];
    const targets: KeyTargets = {
      searchBox: this.toolbar.searchBox,
      focusPanel: () => this.focusPanel(),
      subject: () => panel().subject?.() ?? session.selectedFunction,
      showMenu: () => showActions(session, panel().menuPoint(), targets.subject()),
    };
    const chips = () => recordingChips(session.profile, session.state.weight);
    const header = pageHeader(session.profile.title, chips(), [
      this.toolbar.weightChooser(),
      this.timeline.toggle,
      this.notices.detailsButton,
      button(
        { title: "List the keys (?)", class: "needs-keys" },
        () => showHelp(session, targets),
        "Keys",
      ),
    ]);
    document.body.classList.add("fills-window");
    setChildren(document.body, [
      header,
      this.notices.element,
      this.timeline.element,
      this.stateKey.element,
      this.toolbar.element,
      this.breadcrumbs,
      el("main", {}, this.panelArea, this.sidebar.element),
      session.profile.command.length > 0 && this.footer.element,
    ]);
    listenForKeys(session, targets);
    session.onChange(() => this.render());
    session.onChange(() => showChips(header, chips()));
    onThemeChange(() => this.render());
    this.render();
    this.focusPanel();
  }

  private focusPanel(): void {
    this.panelArea.querySelector<HTMLElement>('[tabindex="0"]')?.focus({ preventScroll: true });
  }

  private render(): void {
    hideTooltip();
    setChildren(this.breadcrumbs, breadcrumbs(this.session));
    const { notices, footer, toolbar, stateKey, timeline, sidebar } = this;
    for (const part of [notices, footer, toolbar, stateKey, timeline, sidebar]) part.render();
    this.renderPanel();
    // The element that had the focus may be gone.
    if (document.activeElement === document.body) this.focusPanel();
  }

  private noteScrollPlaces(): Partial<Record<Tab, ScrollPlaces>> {
    const tab = this.shownTab;
    if (tab !== null) this.scrollPlaces[tab] = scrollPlacesOf(this.panels[tab].element);
    return this.scrollPlaces;
  }

  private renderPanel(): void {
    const { tab } = this.session.state;
    const message = emptyMessage(this.session);
    const panel = this.panels[tab];
    this.sidebar.element.hidden = message !== null;
    if (message !== null) {
      this.noteScrollPlaces();
      this.shownTab = null;
      setChildren(this.empty, message);
      if (!this.empty.isConnected) this.panelArea.replaceChildren(this.empty);
      return;
    }
    if (tab !== this.shownTab) {
      const places = this.noteScrollPlaces()[tab];
      this.shownTab = tab;
      this.panelArea.replaceChildren(panel.element);
      // After a reload, there is nothing to scroll until the panel has been drawn.
      if (places && !this.drawnTabs.has(tab)) panel.render();
      if (places) restoreScrollPlaces(panel.element, places);
      this.drawnTabs.add(tab);
    }
    panel.render();
  }
}
