import path from "node:path";
import querystring from "node:querystring";
import url from "node:url";
import { failures } from "./failure.mjs";

const PATHS = ["", ".", "/", "a", "/a/b/", "a//b/../..//../c.tar.gz", "/../.x", "./a/.", "..", "/a.b/c.", "中/文.md"];

export default {
  normalize: () => PATHS.map((each) => path.normalize(each)),
  join: () => PATHS.map((each) => path.join("x", each, "")),
  resolve: () => PATHS.map((each) => path.resolve("/x/y", each)),
  relative: () => PATHS.map((each) => path.relative("/x/a", path.resolve("/x", each))),
  parts: () => PATHS.map((each) => [path.dirname(each), path.basename(each, ".gz"), path.extname(each)].join("|")),
  parse: () => PATHS.map((each) => path.format(path.parse(each)) + "|" + path.parse(each).name),
  wrongType: () =>
    failures(
      () => path.join("a", undefined),
      () => path.dirname(1),
    ),
  url() {
    const parsed = new URL("../b c?q=1&q=é#top", "HTTPS://user:pw@Bücher.example:443/x/y/z");
    return [parsed, parsed.origin, parsed.pathname, parsed.port, parsed.searchParams.getAll("q"), URL.canParse("no")];
  },
  changedUrl() {
    const changed = new URL("http://a.example/?x=1");
    changed.searchParams.append("y", "a b&c");
    Object.assign(changed, { port: 8080, pathname: "p q", hash: "h", protocol: "https" });
    const before = changed.href;
    changed.search = "z=3";
    return [before, [...changed.searchParams]];
  },
  query() {
    const query = new URLSearchParams({ b: 1, a: "~*!+" });
    query.append("b", 2);
    query.set("b", 3);
    query.sort();
    return [
      String(query),
      query.size,
      query.get("no"),
      query.has("b", "3"),
      [...new URLSearchParams("?a=%zz&b&c=+").values()],
    ];
  },
  badUrls: () =>
    failures(
      () => new URL("/x"),
      () => url.fileURLToPath("http://a.example/"),
    ),
  fileUrls: () => [url.pathToFileURL("/a b/#?%中/").href, url.fileURLToPath("file:///a%20b/%E4%B8%AD")],
  olderUrls: () => [
    url.parse("/a?b=1&b=2#c", true),
    url.format({ protocol: "http", hostname: "a", port: 1, pathname: "p", query: { q: 1 } }),
  ],
  querystring: () => [querystring.parse("a=1+2&a=%26&b&c=d=e"), querystring.stringify({ a: [1, "é"], b: null })],
};
