// Opens headless Chromium. Each line of input is the body of an async function, as a JSON string, and is answered
// with a line that holds its value, and the page's errors and outside requests so far.
const { execFileSync } = require('node:child_process');
const { createInterface } = require('node:readline');
const { chromium } = require('playwright-core');

const AsyncFunction = (async () => {}).constructor;

async function main() {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => /^(http:..127.0.0.1:|file:)/.test(request.url()) || faults.push(request.url()));

  /** What is inaccessible or too wide, at a desktop's and a phone's width, in light and dark. */
  async function audit() {
    const found = [];
    await page.evaluate(require('axe-core').source);
    for (const [width, colorScheme] of [[390, 'dark'], [1280, 'light']]) {
      await page.setViewportSize({ width, height: 900 });
      await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
      const { violations } = await page.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa'], preload: false })");
      found.push(...violations.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`));
      if ((await page.evaluate('document.documentElement.scrollWidth')) > width) found.push(`wider than ${width}`);
    }
    return found;
  }

  for await (const line of createInterface({ input: process.stdin })) {
    const step = new AsyncFunction('page', 'audit', 'require', JSON.parse(line));
    const value = await step(page, audit, require).catch((error) => void faults.push(error.message));
    console.log(JSON.stringify({ value, faults }));
  }
  await browser.close();
}

main();
