// All text comes in as JSON strings, which Typst never reads as markup.
#let report = json(bytes(sys.inputs.page))

#let muted = rgb("#5b6673")
#let rule = 0.5pt + rgb("#d5dae0")
#let tones = (
  pass: (rgb("#23694a"), rgb("#e9f3ed")),
  fail: (rgb("#a52f22"), rgb("#fbecea")),
  inconclusive: (rgb("#8a5d00"), rgb("#fbf3df")),
)

#set document(title: report.title)
#set text(font: "Libertinus Serif", size: 10.5pt, fill: rgb("#1d2733"), lang: "en", region: "gb")
#set par(spacing: 0.8em)
#set page(paper: "a4", margin: (x: 21mm, top: 20mm, bottom: 22mm), footer: context {
  set text(size: 8.5pt, fill: muted)
  [#report.title · #report.date · #report.headline #h(1fr) #counter(page).display("1 of 1", both: true)]
})
#show heading: set text(size: 19pt, weight: "semibold")
#show heading: set block(above: 1.6em, below: 0.7em)
// A long name without spaces may break anywhere, rather than run off the page.
#show regex("[^\s\u{200b}]{28,}"): word => word.text.clusters().join(sym.zws)

#let small(body) = text(size: 9pt, fill: muted, body)
#let kicker(body) = block(above: 1.5em, below: 0.8em, sticky: true,
  text(size: 8.5pt, weight: "bold", tracking: 0.08em, fill: muted, upper(body)))
#let badge(entry) = if entry.label != "" {
  let (ink, tint) = tones.at(entry.outcome, default: (muted, rgb("#eef1f4")))
  box(fill: tint, inset: (x: 4pt), outset: (y: 2.5pt), radius: 2pt,
    text(size: 8.5pt, weight: "bold", fill: ink, entry.label))
}
#let picture(svg, ..size) = image(bytes(svg), format: "svg", ..size)
#let swatch(colour) = box(width: 6pt, height: 6pt, fill: rgb(colour))
#let key = h(6pt) + box(small[#swatch("#2f6690") Real #h(4pt) #swatch("#d9822b") Synthetic])
#let ruled(header, cells, ..settings) = {
  set text(size: 9pt)
  table(stroke: (_, _) => (bottom: rule), inset: (x: 4pt, y: 3.5pt), ..settings,
    table.header(..header.map(cell => text(weight: "bold", fill: muted, cell))), ..cells)
}
#let detail(found) = block(above: 1em, breakable: found.rows.len() > 10, {
  // Columns are as wide as their text, and shrink together where the page is too narrow.
  let widths = found.letters.map(letters => calc.clamp(letters, 13, 60) * 4.6pt + 10pt)
  let shrink = calc.min(168mm / widths.sum(), 1)
  block(sticky: true, below: 0.3em, text(size: 9pt, style: "italic", found.title))
  ruled(found.header, found.rows.flatten(),
    columns: widths.map(width => width * shrink),
    align: found.numeric.map(numeric => if numeric { right } else { left }))
  if found.more != "" { small(found.more) }
})
#let chart(found) = block(breakable: false, above: 1em, {
  text(size: 9pt, style: "italic", found.title)
  if found.key { key }
  block(above: 0.5em, picture(found.svg, width: if found.small { 100% } else { 92% }))
})

#text(size: 26pt, weight: "semibold")[#report.title]
#block(above: 1em, text(fill: muted, report.subject))
#let (ink, tint) = tones.at(report.verdict)
#block(above: 1.4em, width: 100%, fill: tint, stroke: (left: 3pt + ink), inset: 13pt, grid(
  columns: (auto, 1fr), column-gutter: 18pt, align: horizon,
  text(size: 22pt, weight: "semibold", fill: ink, report.headline),
  [#report.meaning \ #small(report.terms)],
))
#block(above: 1.6em, grid(columns: (1fr,) * calc.max(report.sections.len(), 3), column-gutter: 12pt, ..report.sections.map(section => {
  let (ink, _) = tones.at(section.tally.outcome, default: (muted, none))
  block(width: 100%, stroke: (top: 2pt + ink), inset: (top: 7pt),
    [#strong(section.title) \ #text(fill: ink, section.tally.text)])
})))
#if report.is_release { block(above: 2em, grid(columns: (1fr, 1fr), column-gutter: 18pt,
  ..report.uses.map(((title, items)) => kicker(title) + list(..items)))) }
#for found in report.lead_tables { detail(found) }
#for found in report.lead_charts { chart(found) }
#if report.worst.len() > 0 { kicker(report.worst_title) }
#enum(spacing: 0.9em, ..report.worst.map(entry => [#strong(entry.title) #badge(entry) \ #entry.reason]))
#if report.advice.len() > 0 {
  kicker[What to do next]
  list(..report.advice)
}
#v(1fr)
#if report.is_release { block(width: 100%, breakable: false, stroke: rule, inset: 12pt, {
  kicker[Sign-off]
  if report.files.len() > 0 {
    block(below: 1.3em, report.files.map(((label, fact)) => small[#label: #fact]).join(linebreak()))
  }
  for decision in report.decisions [#box(width: 8pt, height: 8pt, stroke: 0.6pt) #h(2pt) #decision #h(18pt)]
  v(24pt)
  grid(columns: (3fr, 3fr, 3fr, 2fr), column-gutter: 12pt, stroke: (top: 0.6pt), inset: (top: 4pt),
    ..report.signatures.map(small))
}) }
#small(report.handling)
#pagebreak()

#for (position, section) in report.sections.enumerate() {
  heading(section.title)
  block(sticky: true, text(fill: muted, section.lead))
  if section.checks.len() > 0 {
    let cells = section.checks.map(entry => (
      entry.title,
      if entry.gauge == none { "not measured" } else { picture(entry.gauge, width: 110pt) },
      entry.value, entry.reference, entry.limit, badge(entry),
    ))
    ruled(("Check", "Against its limit", "Figure", "Reference", "Limit", ""), cells.flatten(),
      columns: (1fr, ..(auto,) * 5), align: (x, _) => horizon + if x < 2 { left } else { right })
  }
  if position == 0 { small(report.guide) }
  for (at, entry) in section.entries.enumerate() {
    if at == section.checks.len() { kicker[Further measures, with no limit set] }
    block(above: 1.1em, width: 100%, breakable: false, sticky: entry.charts.len() + entry.tables.len() > 0,
      stroke: (top: rule), inset: (top: 9pt), grid(
      columns: (1fr, 96pt), column-gutter: 12pt, align: (left, right),
      {
        [#strong(entry.title) #badge(entry) \ #entry.reason]
        if entry.remedy != "" [\ #emph[What would help:] #entry.remedy]
        block(above: 0.6em, small(entry.small_print))
      },
      {
        set par(leading: 0.4em)
        text(size: 13pt, weight: "semibold", entry.value)
        for line in (entry.interval, ..entry.beside).filter(line => line != "") [\ #small(line)]
      },
    ))
    let halves = entry.charts.filter(found => found.small)
    if halves.len() > 0 { grid(columns: (1fr, 1fr), gutter: 12pt, ..halves.map(chart)) }
    for found in entry.charts.filter(found => not found.small) { chart(found) }
    for found in entry.tables { detail(found) }
  }
}

#if report.overview != none {
  heading[Columns]
  block(sticky: true, text(fill: muted, report.columns_lead) + key)
  grid(columns: (1fr,) * 3, gutter: 14pt, ..report.columns.map(column => block(breakable: false, {
    [#text(size: 9.5pt, weight: "bold", column.title) \ #small(column.note)]
    block(above: 0.5em, picture(column.svg, width: 100%))
  })))
  detail(report.overview)
}

#heading[About this audit]
#grid(columns: (1fr, 3fr), gutter: 9pt,
  ..report.about.map(((label, lines)) => (text(fill: muted, label), lines.join(parbreak()))).flatten())
