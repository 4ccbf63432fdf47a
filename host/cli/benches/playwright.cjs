// For each URL: the median milliseconds of an ARIA snapshot and of a click, and the snapshot's bytes.
const { chromium } = require("playwright-core");

const [executablePath, runs, ...urls] = process.argv.slice(2);

async function medianMs(work) {
  const times = [];
  for (let run = 0; run < Number(runs); run++) {
    const started = performance.now();
    await work();
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

async function main() {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"];
  const browser = await chromium.launch({ executablePath, args });
  const [page, results] = [await browser.newPage(), []];
  for (const url of urls) {
    await page.goto(url);
    const snapshot = () => page.locator("body").ariaSnapshot();
    const bytes = Buffer.byteLength(await snapshot());
    // A handle, so that no time goes to finding the button, as none does with a ref.
    const button = await page.$("button");
    results.push([await medianMs(snapshot), await medianMs(() => button.click()), bytes]);
  }
  await browser.close();
  console.log(JSON.stringify(results));
}

main();
