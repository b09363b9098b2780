// pandoc's template for report.pdf.
#set document(date: none)
#set page(paper: "a4", margin: 2cm, numbering: "1")
#set text(size: 10.5pt)
#set smartquote(enabled: false)
#set table(inset: 4pt, stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) }))
#show table: set text(size: 8.5pt)
#show figure: set block(breakable: true)
#show heading: set block(above: 1.5em, below: 0.8em)
#show raw.where(block: true): code => block(fill: luma(245), inset: 6pt, width: 100%, {
  if code.lang in ("python", "r") { place(right, text(7pt, luma(90), upper(code.lang))) }
  code
})

$body$
