#include "engine/report/html.hpp"

#include <fmt/core.h>

namespace gpsr {
namespace {

// The series' colours are Okabe and Ito's, which stay distinct to the colour-blind.
constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --ink: #1c2330; --faint: #5d6675; --rule: #dfe3e9; --paper: #fff; --mark: #fff4d6; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --faint: #9aa4b4; --rule: #333b48; --paper: #151a22; --mark: #3b3320; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 68rem;
       margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.15rem; margin: 1.6rem 0 .5rem; border-bottom: 1px solid var(--rule); }
.table, .formula, pre { overflow-x: auto; }
.table + .table { margin-top: 1rem; }
table { border-collapse: collapse; font-size: .85rem; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid var(--rule); white-space: nowrap; }
td:has(math) { white-space: normal; line-height: 2; }
th { white-space: normal; overflow-wrap: normal; vertical-align: bottom; }
th, .note { color: var(--faint); }
.marked, .warning { background: var(--mark); }
.warning { padding: .5rem .8rem; border-left: 4px solid #e69f00; }
.formula { font-size: 1.5rem; padding: .8rem 0; line-height: 2; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre", math;
       math-style: normal; }
.variable { font-family: serif; font-style: italic; font-size: 1.1em; text-transform: none; }
code, pre { font-size: .85rem; }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 1rem 2rem; }
figure { margin: 0; max-width: 36rem; }
figcaption { font-weight: 600; }
svg { font-size: 12px; }
svg text { fill: var(--faint); }
.grid { stroke: var(--rule); }
.frame { stroke: var(--faint); fill: none; }
.line, .guide, .rings, .ticks { stroke: currentColor; stroke-width: 2; stroke-linejoin: round; fill: none; }
.guide { stroke-width: 1; stroke-dasharray: 5 4; }
.ticks { stroke-width: 1; }
.points { fill: currentColor; fill-opacity: .7; }
.band { fill: currentColor; fill-opacity: .16; }
.spans { stroke: currentColor; stroke-opacity: .55; fill: none; }
.thin { stroke: currentColor; stroke-width: 1.2; fill: none; }
.bars { fill: currentColor; }
.legend { font-size: .85rem; display: flex; flex-wrap: wrap; gap: 0 1rem; justify-content: center; }
.c0 { color: #0072b2; } .c1 { color: #d55e00; } .c2 { color: #009e73; } .c3 { color: #cc79a7; }
.c4 { color: #e69f00; } .c5 { color: #56b4e9; } .c6 { color: #a89f00; } .c7 { color: var(--faint); }
)";

Html row(std::string_view cell_name, const html::Row& cells, std::string_view style = "") {
  Html content;
  for (const Html& cell : cells) content += html::tag(cell_name, cell);
  return html::tag("tr", content, style) + "\n";
}

}  // namespace

namespace html {

Html tag(std::string_view name, const Html& content, std::string_view style) {
  const std::string attribute = style.empty() ? "" : fmt::format(R"( class="{}")", style);
  return Html::raw(fmt::format("<{0}{1}>{2}</{0}>", name, attribute, content.markup()));
}

Html section(const Html& heading, const Html& content) { return tag("h2", heading) + "\n" + content + "\n"; }

Html table(const Row& head, const std::vector<Row>& rows, std::optional<std::size_t> marked) {
  Html content = head.empty() ? Html() : row("th", head);
  for (std::size_t i = 0; i < rows.size(); ++i) content += row("td", rows[i], i == marked ? "marked" : "");
  return tag("div", tag("table", content), "table");
}

std::string page(const Html& title, const Html& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}
</body>
</html>
)",
                     title.markup(), kStyle, body.markup());
}

}  // namespace html
}  // namespace gpsr
