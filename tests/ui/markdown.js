// Runs in the page, and returns what is wrong with its Markdown.
export default async function check() {
  const { Markdown } = await import(new URL("ui/markdown/blocks.js", location.href).href);
  const render = (pieces) => {
    const markdown = new Markdown();
    for (const piece of pieces) markdown.write(piece);
    markdown.end();
    return markdown.element;
  };
  const shape = (node) => {
    if (node instanceof Text || node.localName === "header") return node.data ?? "";
    const inside = Array.from(node.childNodes, shape).join("");
    return /^(div|span|p|thead|tbody)$/.test(node.localName) ? inside : `${node.localName}(${inside})`;
  };
  const cases = [
    ["**a *b*** ~~c~~ snake_case_name 2 * 3 * 4", "strong(a em(b)) del(c) snake_case_name 2 * 3 * 4"],
    ["中文**加粗**文本 `a*b*` \\*c\\* **open", "中文strong(加粗)文本 code(a*b*) *c* **open"],
    ["<script>x</script> [a](javascript:x) ![b](https://a.example/b.png)", "<script>x</script> a a(b)"],
    ["see https://a.example/x. [1] [c](https://a.example/(c))", "see a(https://a.example/x). [1] a(c)"],
    ["# A\r\n1. b\r\n   - c\r\n\r\n2. d\r\n> e\r\n***", "h2(A)ol(li(bul(li(c)))li(d))blockquote(e)hr()"],
    ["- a\n  ```sh\n  # b\n\n  \tc\n  ```\n- d", "ul(li(apre(code(# b\n\n\tc\n)))li(d))"],
    ["x\n| a | b |\n|---|--:|\n| `c\\|d` | e |", "xtable(tr(th(a)th(b))tr(td(code(c|d))td(e)))"],
  ];
  const wrong = cases
    .map(([text, wanted]) => [shape(render([text])), wanted])
    .filter(([got, wanted]) => got !== wanted);

  // However a text is cut into pieces, it ends up the same.
  const words = ["\n", "\n", "\r\n", " ", "  ", "a", "- ", "1. ", "> ", "```", "`", "*", "**", "|", "|-|", "[", "](x)"];
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let round = 0; round < 500; round++) {
    const text = Array.from({ length: 40 }, () => words[below(words.length)]).join("");
    const pieces = text.match(new RegExp(`[^]{1,${1 + below(6)}}`, "g"));
    if (render(pieces).outerHTML !== render([text]).outerHTML) wrong.push(pieces);
  }
  return wrong;
}
