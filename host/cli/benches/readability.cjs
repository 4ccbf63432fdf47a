// Reads each URL with @mozilla/readability, and prints its text and its median time in milliseconds, as JSON.
// Usage: node readability.cjs jsdom|linkedom RUNS URL...
const { Readability } = require("@mozilla/readability");

const [dom, runs, ...urls] = process.argv.slice(2);
const library = require(dom);
const parse = (html, url) => (dom === "jsdom" ? new library.JSDOM(html, { url }).window : library.parseHTML(html)).document;

async function read(url) {
  const started = performance.now();
  const article = new Readability(parse(await (await fetch(url)).text(), url)).parse();
  return { text: article?.textContent ?? "", ms: performance.now() - started };
}

(async () => {
  // The first pass lets the JIT warm up.
  for (const url of urls) await read(url);
  const pages = [];
  for (const url of urls) {
    const reads = [];
    while (reads.length < runs) reads.push(await read(url));
    pages.push(reads.sort((a, b) => a.ms - b.ms)[runs >> 1]);
  }
  console.log(JSON.stringify(pages));
})();
