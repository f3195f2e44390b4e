#include "workflow/page.hpp"

namespace tangentia::workflow {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
)";

constexpr std::string_view kStyle = R"(<style>
.tangentia { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 62rem;
  margin: 0 auto; padding: 1rem .6rem; overflow-wrap: anywhere }
.tangentia h1 { font-size: 1em; color: #0072B2; margin: 0 0 .8em }
.tangentia p { margin: .4em 0 }
.tangentia .row { display: grid; gap: .7em; margin: 1em 0;
  grid-template-columns: repeat(auto-fit, minmax(min(100%, var(--least)), 1fr)) }
.tangentia .figures { --least: 9em }
.tangentia .figures div { background: #eef5fa; border-radius: .5em; padding: .7em .9em; line-height: 1.3 }
.tangentia .figures strong { display: block; font-size: clamp(1.3em, 4vw, 1.8em); overflow-wrap: normal }
.tangentia .figures span { color: #444; font-size: .9em }
.tangentia .photographs { --least: 9em }
.tangentia .charts { --least: 24em; align-items: start }
.tangentia img { display: block; width: 100%; max-width: 31em; margin: 0 auto }
.tangentia .photographs img { max-width: 22em }
.tangentia .main { display: flex; flex-wrap: wrap; align-items: center }
.tangentia .main img { flex: 3 1 26em; min-width: 0; max-width: 38em }
.tangentia .main div { flex: 2 1 17em }
.tangentia details { border-top: 1px solid #ddd; padding: .6em 0 }
.tangentia summary { cursor: pointer; font-weight: 600 }
.tangentia details p { color: #444; font-size: .92em }
.tangentia .table { overflow-x: auto; margin: 1em 0 }
.tangentia table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap;
  color: inherit }
.tangentia tr { background: #fff }
.tangentia th, .tangentia td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #e6e6e6 }
.tangentia pre { background: #f4f4f4; padding: .7em; white-space: pre-wrap }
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

std::string paragraphs(std::span<const std::string> lines) {
  std::string html;
  for (const std::string& some : lines) {
    for (const std::string_view line : split(some, "\n"))
      html += std::format("<p>{}</p>\n", escaped(line));
  }
  return html;
}

std::string row_of(std::string_view kind, const std::string& items) {
  return items.empty() ? "" : std::format("<div class=\"row {}\">\n{}</div>\n", kind, items);
}

std::string folded(std::string_view heading, const std::string& html) {
  return html.empty()
             ? ""
             : std::format("<details><summary>{}</summary>\n{}</details>\n", heading, html);
}

// Photographs come first, since they are the answer about an image. The words stand beside the
// main chart.
std::string body_html(std::span<const Picture> pictures, const std::string& words) {
  std::string photographs;
  std::string main;
  std::string others;
  for (const auto& [title, svg, is_photograph] : pictures) {
    if (!svg) return words + "<p>The charts need gnuplot.</p>\n";
    std::string& chart_row = main.empty() ? main : others;
    (is_photograph ? photographs : chart_row) +=
        std::format("<img alt=\"{}\" src=\"{}\">\n", escaped(title), as_address(*svg));
  }
  return row_of("photographs", photographs) +
         row_of("main", std::format("{}<div>\n{}</div>\n", main, words)) + row_of("charts", others);
}

}  // namespace

std::string as_section(const Words& words, const Page& page) {
  std::string figures;
  for (const auto& [value, label] : words.headlines) {
    figures += std::format("<div><strong>{}</strong> <span>{}</span></div>\n", escaped(value),
                           escaped(label));
  }
  std::string tables;
  for (const TextTable& table : words.tables) tables += table_html(table);
  std::string method = paragraphs(words.notes);
  if (!page.command.empty()) method += std::format("<pre>{}</pre>\n", escaped(page.command));
  method += std::format("<p>Tangentia {}{}.</p>\n", version(),
                        page.seed ? std::format(", seed {}", *page.seed) : "");
  return std::format("{}<div class=\"tangentia\">\n<h1>Tangentia {}</h1>\n{}{}{}{}</div>\n", kStyle,
                     escaped(page.title), row_of("figures", figures),
                     body_html(page.pictures, paragraphs(words.lines)),
                     folded("The numbers", tables), folded("How this was made", method));
}

std::string as_html(const Words& words, const Page& page) {
  return std::format("{}<title>Tangentia {}</title></head><body>\n{}</body></html>\n", kHead,
                     escaped(page.title), as_section(words, page));
}

}  // namespace tangentia::workflow
