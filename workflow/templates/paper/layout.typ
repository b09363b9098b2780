// The layout of worksheets.pdf and solutions.pdf. docs/how-to/practice.md lists what it must define.
#let style(paper, body) = {
  set document(date: none)
  set page(paper: paper, margin: (x: 2cm, top: 2.4cm, bottom: 1.8cm))
  set text(size: 10.5pt, font: ("Libertinus Serif", "DejaVu Sans"))
  set enum(spacing: 0.9em)
  set heading(bookmarked: false)
  show heading: set block(above: 1.4em, below: 0.8em)
  show raw: set text(ligatures: false)
  show raw.where(block: true): set block(fill: luma(245), inset: 6pt, width: 100%)
  show quote: set block(above: 1em, below: 1.2em)
  show quote: it => block(stroke: (left: 2pt + luma(120)), inset: (left: 8pt, y: 3pt), it.body)
  body
}

// One student's pages. Their number is even, so the next student starts a new sheet in duplex too.
#let student(index, name, id, edition, body) = {
  let start = label("start-" + str(index))
  let end = label("end-" + str(index))
  set page(header: context {
    let offset = locate(start).page() - 1
    let page-count = 2 * calc.ceil((locate(end).page() - offset) / 2)
    set text(size: 9.5pt)
    grid(
      columns: (1fr, auto),
      align: bottom,
      stroke: (bottom: 0.4pt),
      inset: (bottom: 4pt),
      // Each is isolated, so that a right-to-left name does not reorder the ID.
      if name == "" [Variant *#id*] else [*#("\u{2068}" + name + "\u{2069}")*, ID *#id*],
      [#h(1em)Edition #edition, page #(here().page() - offset) of #page-count],
    )
  })
  [#metadata(none)#start]
  body
  [#metadata(none)#end]
  pagebreak(to: "odd", weak: true)
}

// A question stays on one page, unless it is taller than that.
#let question(body) = block(above: 1.7em, layout(size => {
  let height = measure(width: size.width, body).height
  block(width: 100%, breakable: height > size.height, body)
}))
#let question-title(body) = block(sticky: true, below: 0.8em, body)
#let working-space(body) = block(height: 2.2cm, spacing: 0pt)
#let answer-line = box(width: 5cm, stroke: (bottom: 0.5pt), outset: (bottom: 2pt))
#let option-mark = box(circle(radius: 0.42em, stroke: 0.5pt), baseline: 0.12em)
#let essay-box = rect(width: 100%, height: 7cm, stroke: 0.5pt)

// At most as large as at 96 dots an inch.
#let picture(path) = layout(size => {
  let natural = measure(image(path))
  let factor = calc.min(0.75, size.width / natural.width, 7cm / natural.height)
  align(center, image(path, width: factor * natural.width))
})

#let data-table(alignments, headings, cells) = {
  set text(size: 9pt, number-width: "tabular")
  table(
    columns: alignments.len(),
    align: (x, y) => alignments.at(x) + bottom,
    inset: (x: 5pt, y: 3pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) }),
    table.header(..headings.map(strong)),
    ..cells,
  )
}
#let side-by-side(..tables) = grid(columns: tables.pos().len(), column-gutter: 1.4em, ..tables)
