#include "workflow/page.hpp"

namespace tangentia::workflow {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 68rem;
       margin: 0 auto; padding: 1.5rem 1rem; overflow-wrap: anywhere }
header { color: #0072B2; font-weight: 600 }
h1 { font-size: 1.6rem; line-height: 1.25; margin: .3rem 0 .8rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; border-bottom: 1px solid #ddd }
p { margin: .3rem 0; max-width: 50rem }
.charts { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr));
          margin-top: 1.5rem }
img { width: 100% }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .2rem .7rem; text-align: right; border-bottom: 1px solid #e6e6e6 }
pre { background: #f4f4f4; padding: .7rem; white-space: pre-wrap }
.note { color: #555; font-size: .92rem }
</style>
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    html += std::string_view("&<>\"'").find(letter) == std::string_view::npos
                ? std::string(1, letter)
                : std::format("&#{};", int{letter});
  }
  return html;
}

// As an image, an SVG can neither run a script nor clash with the page's ids.
std::string as_address(std::string_view svg) {
  std::string address = "data:image/svg+xml,";
  for (const char letter : svg) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 ||
                       std::string_view(" .,-=/:()").find(letter) != std::string_view::npos;
    address += plain ? std::string(1, letter) : std::format("%{:02X}", byte);
  }
  return address;
}

std::string table_html(const TextTable& table) {
  const auto row_html = [](const std::vector<std::string>& cells, std::string_view tag) {
    std::string html = "<tr>";
    for (const std::string& cell : cells) html += std::format("<{0}>{1}</{0}>", tag, escaped(cell));
    return html + "</tr>\n";
  };
  std::string html = "<div class=\"table\"><table>\n" + row_html(table.at(0), "th");
  for (const auto& row : table | std::views::drop(1)) html += row_html(row, "td");
  return html + "</table></div>\n";
}

}  // namespace

std::string as_html(const Words& words, const Page& page) {
  std::string html(kHead);
  html += std::format("<title>Tangentia {0}</title></head><body>\n<header>Tangentia {0}</header>\n",
                      escaped(page.title));
  bool first = true;
  for (const std::string& lines : words.lines) {
    for (const std::string_view line : split(lines, "\n")) {
      html +=
          std::format("<{0}>{1}</{0}>\n", std::exchange(first, false) ? "h1" : "p", escaped(line));
    }
  }
  html += "<div class=\"charts\">\n";
  for (const auto& [title, svg] : page.pictures) {
    if (svg) html += std::format("<img alt=\"{}\" src=\"{}\">\n", escaped(title), as_address(*svg));
  }
  if (std::ranges::any_of(page.pictures, [](const Picture& one) { return !one.svg; }))
    html += "<p class=\"note\">The charts need gnuplot.</p>";
  html += "</div>\n";
  if (!words.tables.empty()) html += "<h2>Numbers</h2>\n";
  for (const TextTable& table : words.tables) html += table_html(table);
  html += "<h2>How this was made</h2>\n";
  for (const std::string& note : words.notes)
    html += std::format("<p class=\"note\">{}</p>\n", escaped(note));
  if (!page.command.empty()) html += std::format("<pre>{}</pre>\n", escaped(page.command));
  return html + std::format("<p class=\"note\">Tangentia {}{}.</p>\n</body></html>\n", version(),
                            page.seed ? std::format(", seed {}", *page.seed) : "");
}

}  // namespace tangentia::workflow
