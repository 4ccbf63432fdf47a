import { failures } from "./failure.mjs";

export default {
  headers() {
    const headers = new Headers([
      ["B", " 1 "],
      ["a", "2"],
      ["b", "3"],
      ["Set-Cookie", "x"],
      ["set-cookie", "y"],
    ]);
    return [
      [...headers],
      headers.get("B"),
      headers.get("no"),
      headers.getSetCookie(),
      [...new Headers(headers).keys()],
    ];
  },
  badHeaders: () =>
    failures(
      () => new Headers({ "a b": "1" }),
      () => new Headers({ a: "1\r\nb: 2" }),
    ),
  bodies: () =>
    Promise.all(
      [
        "\ufeff中",
        Uint8Array.of(97),
        new URLSearchParams({ a: "b c" }),
        new Blob(["a", Buffer.from("b")], { type: "X/y" }),
        new Blob(["s"]).stream(),
        null,
      ]
        .map((body) => new Response(body))
        .map(async (response) => [response.headers.get("content-type"), await response.text(), response.bodyUsed]),
    ),
  async cloned() {
    const response = new Response(new Blob(['{"a":1}']).stream(), { status: 404 });
    const copy = response.clone();
    return [
      await copy.json(),
      copy.ok,
      response.bodyUsed,
      await response.text(),
      await failures(() => response.text()),
    ];
  },
  async request() {
    const first = new Request("http://a.example", { method: "post", body: "x", headers: { A: "1" } });
    const second = new Request(first.clone(), { redirect: "manual" });
    return [second.url, second.method, second.redirect, [...second.headers], await second.text(), await first.text()];
  },
  badRequests: () =>
    failures(
      () => fetch("/relative"),
      () => fetch("data:,", { signal: AbortSignal.abort() }),
    ),
  async form() {
    const form = new FormData();
    form.append("a", 1);
    form.append("f", new Blob(["data"], { type: "text/plain" }), 'q".txt');
    const response = new Response(form);
    return (await response.text()).trimEnd().replaceAll(response.headers.get("content-type").split("=")[1], "MARK");
  },
};
