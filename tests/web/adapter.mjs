// Runs each case of adapter/cases.mjs and adapter/models.mjs in Chromium, on each renderer.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { launch, open, root, serve } from './browser.mjs';

/** WebGPURenderer draws any empty geometry or group, and Chromium remarks on that. */
const EMPTY_DRAW = /index count of 0 is unusual/;

const server = await serve({ '/models/': '/usr/share/assimp/models/glTF2', '/': root });
const browser = await launch(['--js-flags=--expose-gc']);
const { page, problems } = await open(browser, `${server.url}/blank`);
const cases = await page.evaluateHandle(async () => ({
  ...(await import('/tests/web/adapter/cases.mjs')).default,
  ...(await import('/tests/web/adapter/models.mjs')).default,
}));
const stages = await page.evaluateHandle(() => import('/tests/web/adapter/stage.mjs'));
const names = await cases.evaluate((all) => Object.keys(all));

after(async () => {
  await browser.close();
  server.close();
});

for (const kind of ['WebGLRenderer', 'WebGPURenderer', 'WebGPURenderer on WebGL']) {
  for (const name of names) {
    test(`${name} (${kind})`, async () => {
      problems.length = 0;
      const expected = await page.evaluate(
        (given) => given.stages.play(given.kind, given.cases[given.name]),
        { stages, cases, kind, name },
      );
      assert.deepEqual(
        problems.filter((problem) => !EMPTY_DRAW.test(problem) && !expected?.test(problem)),
        [],
      );
    });
  }
}
