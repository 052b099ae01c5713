import { unpack } from "./data/payload";
import { type ProfileHeader, readProfile } from "./data/profile";
import { type Ranking, showRanking } from "./tables/ranking_page";
import { type StatsDump, showStats } from "./tables/stats_page";
import { el, setChildren } from "./ui/dom";
import { startTheme } from "./ui/theme";
import { ProfilePage } from "./views/profile_page";

async function start(): Promise<void> {
  startTheme();
  const payload = await unpack(document.getElementById("payload")?.textContent ?? "");
  const header = payload.json<ProfileHeader | StatsDump | Ranking>();
  if (header.kind === "table-stats") showStats(header);
  else if (header.kind === "hash-ranking") showRanking(header);
  else new ProfilePage(readProfile(header, payload)).mount();
}

start().catch((error: Error) => {
  const advice = "The file may be damaged, or the browser may be from before 2023.";
  const title = el("h2", {}, "This page cannot be shown");
  setChildren(document.body, [
    el("div", { class: "empty" }, title, el("p", {}, advice), `${error}`),
  ]);
  throw error;
});
