#include "profiler/viewer/flame_svg.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

#include "profiler/analysis/call_tree.h"
#include "profiler/formats/writing.h"
#include "profiler/report/caveats.h"
#include "profiler/report/text.h"
#include "profiler/viewer/weight_title.h"

namespace tickwell {
namespace {

constexpr double kGraphWidth = 1180;
constexpr double kMargin = 10;
constexpr double kMinBoxWidth = 0.5;
constexpr double kLetterWidth = 7.3;  // Of a monospace font at 12 pixels.
constexpr int kRowHeight = 18;
constexpr int kTitleHeight = 28;
constexpr double kTitleScale = 14.0 / 12;
constexpr size_t kMaxCaveats = 4;
constexpr uint32_t kMaxRows = 200;

// By category; those of the page's light theme.
constexpr std::array<std::string_view, kCategoryCount> kFills = {
    "#c3c9d3", "#f7c55c", "#86d294", "#8dbdf2", "#f59a7e",
    "#e7e3f3", "#d4de6a", "#d5d2e0", "#f08aa5", "#cfe3e8",
    "#8fd8d8", "#d3c0a4", "#e39be0", "#c5bdf0", "#b9dcc4"};

// XML has no way to write control characters, U+FFFE or U+FFFF.
std::string XmlText(std::string_view text) {
  const std::string valid = ValidUtf8(text);
  std::string escaped;
  for (std::string_view rest = valid; !rest.empty(); rest.remove_prefix(1)) {
    const unsigned char byte = rest.front();
    if (byte == '<' || byte == '>' || byte == '&') {
      escaped += fmt::format("&#{};", byte);
    } else if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      escaped += ' ';
      rest.remove_prefix(2);
    } else {
      escaped += byte < ' ' ? ' ' : rest.front();
    }
  }
  return escaped;
}

// Counts bytes, which never come to less than a text's columns.
std::string FitToWidth(std::string_view text, double width) {
  size_t room = std::max(0.0, width / kLetterWidth);
  if (text.size() <= room) return std::string(text);
  if (room < 3) return "";
  // Cuts before a character, not inside one.
  for (--room; room > 0 && (text[room] & 0xC0) == 0x80;) --room;
  return fmt::format("{}…", text.substr(0, room));
}

class FlameWriter {
 public:
  explicit FlameWriter(const Profile& profile)
      : profile_(profile), tree_(profile), whole_(tree_[NodeId::kRoot].total) {}

  std::string Write(std::string_view title, std::string_view reshaping) && {
    AddBoxes();
    AddNote(Summary());
    if (const std::string filters = DescribeFilters(profile_.recording);
        !filters.empty()) {
      AddNote("Only the samples that pass " + filters);
    }
    if (!reshaping.empty()) AddNote(reshaping);
    AddCaveats();
    AddKey();
    return fmt::format(
        R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="monospace" font-size="12" fill="#14181f" xml:space="preserve">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{2}" y="20" font-size="14" font-weight="bold">{3}</text>
{4}<g transform="translate(0 {5})">
{6}</g></svg>
)svg",
        kGraphWidth + 2 * kMargin, top_ + rows_ * kRowHeight + 2 * kMargin,
        kMargin, XmlText(FitToWidth(title, kGraphWidth / kTitleScale)),
        heading_, top_ + kMargin, boxes_);
  }

 private:
  std::string Summary() const {
    const Recording& recording = profile_.recording;
    std::string text = WeightTitle(DefaultWeightType(profile_));
    if (whole_.weight <= 0) return text + ". No samples have any.";
    text += fmt::format(": {} in {} samples", Amount(whole_), whole_.samples);
    if (!recording.engine.empty()) text += ", " + recording.engine + " engine";
    if (recording.period_ns > 0) {
      text += fmt::format(", {:.0f} Hz", 1e9 / recording.period_ns);
    }
    if (is_cut_) text += fmt::format("; cut at {} frames deep", kMaxRows - 1);
    return text;
  }

  void AddNote(std::string_view text) {
    heading_ +=
        fmt::format(R"(<text x="{}" y="{}" fill="#5e6878">{}</text>)"
                    "\n",
                    kMargin, top_ + 13, XmlText(FitToWidth(text, kGraphWidth)));
    top_ += kRowHeight;
  }

  void AddCaveats() {
    const std::vector<Caveat> caveats =
        RankCaveats(profile_.recording, whole_, DefaultWeightType(profile_));
    for (size_t i = 0; i < std::min(caveats.size(), kMaxCaveats); ++i) {
      AddNote((caveats[i].is_loss ? "Lost " : "Warning: ") + caveats[i].text);
    }
    if (caveats.size() > kMaxCaveats) {
      AddNote(fmt::format("... and {} more; `tickwell report` lists them",
                          caveats.size() - kMaxCaveats));
    }
  }

  // Of the categories that some box has.
  void AddKey() {
    double left = kMargin;
    for (size_t category = 0; category < kCategoryCount; ++category) {
      if (!is_drawn_[category]) continue;
      const std::string_view name =
          CategoryName(static_cast<Category>(category));
      const double width = (name.size() + 4) * kLetterWidth;
      if (left + width > kGraphWidth) {
        left = kMargin;
        top_ += kRowHeight;
      }
      heading_ += fmt::format(
          R"(<rect x="{:.1f}" y="{}" width="10" height="10" fill="{}"/><text x="{:.1f}" y="{}">{}</text>)"
          "\n",
          left, top_ + 4, kFills[category], left + 14, top_ + 13, name);
      left += width;
    }
    top_ += kRowHeight;
  }

  void AddBoxes() {
    if (whole_.weight <= 0) return;
    std::vector<std::pair<NodeId, double>> pending = {{NodeId::kRoot, kMargin}};
    while (!pending.empty()) {
      auto [node, left] = pending.back();
      pending.pop_back();
      AddBox(node, left);
      if (tree_[node].depth + 1 == kMaxRows) {
        is_cut_ |= tree_.HasChildren(node);
        continue;
      }
      for (const NodeId child : tree_.Children(node)) {
        if (WidthOf(child) < kMinBoxWidth) break;
        pending.emplace_back(child, left);
        left += WidthOf(child);
      }
    }
  }

  void AddBox(NodeId node, double left) {
    const CallNode& row = tree_[node];
    const bool is_root = node == NodeId::kRoot;
    const std::string name = is_root ? "All samples: " + Amount(whole_)
                                     : profile_.DisplayName(row.function);
    const int top = row.depth * kRowHeight;
    const double width = WidthOf(node);
    is_drawn_[Index(row.category)] = is_drawn_[Index(row.category)] || !is_root;
    rows_ = std::max(rows_, row.depth + 1);
    fmt::format_to(
        std::back_inserter(boxes_),
        R"(<g><title>{}&#10;total {}, self {}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}"/>)",
        XmlText(name), XmlText(AmountAndShare(row.total)),
        XmlText(AmountAndShare(row.self)), left, top,
        width > 2 ? width - 1 : width, kRowHeight - 1,
        kFills[static_cast<size_t>(row.category)]);
    if (const std::string label = FitToWidth(name, width - 8); !label.empty()) {
      boxes_ += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", left + 4,
                            top + 13, XmlText(label));
    }
    boxes_ += "</g>\n";
  }

  double WidthOf(NodeId node) const {
    return kGraphWidth * tree_[node].total.weight / whole_.weight;
  }

  std::string Amount(const Cost& cost) const {
    return FormatWeight(cost.weight, DefaultWeightType(profile_).unit);
  }

  std::string AmountAndShare(const Cost& cost) const {
    return fmt::format("{} ({:.1f}%)", Amount(cost),
                       100 * cost.weight / whole_.weight);
  }

  const Profile& profile_;
  CallNodeTable tree_;
  const Cost whole_;
  std::string heading_;
  int top_ = kTitleHeight;  // Of the heading's next line.
  std::string boxes_;
  std::array<bool, kCategoryCount> is_drawn_ = {};
  uint32_t rows_ = 0;
  bool is_cut_ = false;
};

}  // namespace

std::string FlameGraphSvg(const Profile& profile, std::string_view title,
                          std::string_view reshaping) {
  return FlameWriter(profile).Write(title, reshaping);
}

}  // namespace tickwell
