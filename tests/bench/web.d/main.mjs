// Runs page.mjs in Chromium, and prints its figures. Start it with ../web.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { launch, open, root, serve } from '../../web/browser.mjs';

const server = await serve();
const browser = await launch();
try {
  const { page, problems } = await open(browser, `${server.url}/blank`);
  const times = await page.evaluate(async () =>
    (await import('/tests/bench/web.d/page.mjs')).measure(),
  );
  assert.deepEqual(problems, []);
  for (const peer of ['three', 'three_mesh_bvh', 'three_mesh_bvh_sets']) {
    const detail = `${times.dynmesh.toFixed(0)} us against ${times[peer].toFixed(0)} us, Chromium ${browser.version()}`;
    console.log(
      `web_dab_speedup_vs_${peer} ${(times[peer] / times.dynmesh).toFixed(2)}  ${detail}`,
    );
  }
} finally {
  await browser.close();
  server.close();
}

const wasm = fs.readFileSync(`${root}/src/bindings/js/dist/dynmesh.wasm`);
console.log(
  `web_wasm_gzip_kb ${(gzipSync(wasm).length / 1000).toFixed(0)}  ${(wasm.length / 1000).toFixed(0)} KB before gzip`,
);
