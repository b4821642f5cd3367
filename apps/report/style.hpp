// The CSS of the report page.
#pragma once

#include <string_view>

namespace apps::report {

/// Each phase's name is a CSS class. The colours are distinguishable with red-green colour
/// blindness.
inline constexpr std::string_view style_sheet = R"(
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b2430; --muted: #5b6675; --line: #e0e4ea; --idle: #dde1e7;
  --warn: #b4540a; --ok: #1a7f5a;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14181e; --card: #1c222b; --text: #e5e9ef; --muted: #9aa5b4; --line: #303946;
    --idle: #39424f; --warn: #f0a458; --ok: #58c79d;
  }
}
.plan { --colour: #8a7bc8 } .cache { --colour: #7cc4ee } .map { --colour: #2a6fc9 }
.shuffle { --colour: #eda128 } .reduce { --colour: #23a47c } .saving { --colour: #d0508f }
.commit { --colour: #5c6b80 } .program { --colour: #b0703c } .waiting { --colour: var(--idle) }

* { box-sizing: border-box; print-color-adjust: exact }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif }
main { max-width: 1140px; margin: auto; padding: 24px 20px 48px; display: grid; gap: 16px;
  grid-template-columns: minmax(0, 1fr) }
h1, h2, h3, h4, p, ul, dl, dd, figure, pre { margin: 0; padding: 0 }
h1 { font-size: 26px; line-height: 1.25 }
h2 { font-size: 16px; margin-bottom: 10px }
h3, h4 { font-size: 14px }
h1, pre, li, th { overflow-wrap: anywhere }
code, pre { font: 12.5px/1.5 ui-monospace, monospace; white-space: pre-wrap; unicode-bidi: isolate }
p code { background: var(--page); border: 1px solid var(--line); border-radius: 4px; padding: 0 3px }
pre { margin-top: 4px; max-height: 7.5em; overflow: auto }
pre, dt, dd, thead, .hint, .remedy, figcaption span { color: var(--muted) }
section, .tiles div { background: var(--card); border: 1px solid var(--line); border-radius: 8px;
  padding: 14px 20px }
.pair { display: grid; gap: 16px; grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr)) }
section .pair { gap: 18px 36px; padding: 6px 0 16px }
.wide { overflow-x: auto }
.long { max-height: 480px }
.long th, .long td { white-space: nowrap }
.long thead { position: sticky; top: 0; background: var(--card) }

.tiles { display: grid; gap: 16px; grid-template-columns: repeat(auto-fit, minmax(165px, 1fr)) }
.tiles div { padding: 12px 16px; font-size: 13px }
.tiles b { display: block; font-size: 22px; color: var(--text) }

#advice ul { list-style: none; display: grid; gap: 12px }
#advice li { border-left: 3px solid var(--warn); padding-left: 12px }
#advice h3 { color: var(--warn) }
.ok { color: var(--ok) }
#notes ul { padding-left: 18px }

.legend { list-style: none; display: flex; flex-wrap: wrap; gap: 2px 20px; margin-bottom: 12px }
i { background: var(--colour) }
.swatch { display: inline-block; width: 10px; height: 10px; border-radius: 2px; margin-right: 6px }
.strip { display: flex; height: 10px; flex: 1 }
svg { display: block; width: 100% }
.timeline { min-width: 760px }
svg path, svg rect { fill: var(--colour); shape-rendering: crispEdges }
svg text { fill: var(--muted); font-size: 12px }
svg .stage { fill: var(--line) }
svg .tick { stroke: var(--muted); opacity: .5 }
svg .mean { stroke: var(--text); stroke-dasharray: 4 3 }
svg .pale { opacity: .62 }
.row:hover, .balance g:hover { opacity: .7 }

details { border-top: 1px solid var(--line) }
summary { display: flex; align-items: center; gap: 10px; padding: 7px 0; cursor: pointer }
summary::before { content: "▸"; color: var(--muted) }
[open] > summary::before { content: "▾" }
summary h3 { min-width: 150px }
summary > span:last-child { min-width: 90px; text-align: right }
figcaption { display: flex; flex-wrap: wrap; gap: 0 10px; margin-bottom: 4px }

table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th { text-align: left; font-weight: normal; padding: 3px 0 }
td { text-align: right; white-space: nowrap; padding: 3px 0 3px 14px }
tbody tr { border-top: 1px solid var(--line) }
.keys th { width: 45%; max-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.keys code { white-space: pre }
.keys td:nth-child(3) { width: 20% }
)";

}  // namespace apps::report
