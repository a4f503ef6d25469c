// Engraved pages under their headings. Every text arrives as data, so none of it is read as markup.
#let title = sys.inputs.title
#let player = sys.inputs.player
#let composer = sys.inputs.composer
#set document(title: title + " – " + player, author: if composer == "" { () } else { composer }, date: none)
#set page(paper: "a4", margin: 0pt)

#let fitted(body, width) = context {
  let needed = measure(body).width
  let factor = if needed > width { width / needed * 100% } else { 100% }
  scale(factor, reflow: true, box(body, width: needed + 1pt))
}

#for number in range(int(sys.inputs.pages)) {
  if number > 0 { pagebreak() }
  place(image(bytes(sys.inputs.at(str(number))), format: "svg", width: 100%, height: 100%))
  if number == 0 {
    place(top + center, dy: 15mm, fitted(text(20pt, weight: "bold", title), 180mm))
    place(top + left, dx: 13mm, dy: 9mm, fitted(text(12pt, player), if composer == "" { 180mm } else { 90mm }))
    if composer != "" { place(top + right, dx: -11mm, dy: 9mm, fitted(text(12pt, composer), 90mm)) }
  } else {
    place(top + left, dx: 13mm, dy: 12mm, fitted(text(10pt, title + " – " + player), 170mm))
    place(top + right, dx: -11mm, dy: 12mm, text(10pt, str(number + 1)))
  }
}
