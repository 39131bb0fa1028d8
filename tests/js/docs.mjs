// The samples that need a browser are run by tarball.mjs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { samplesIn } from './samples.mjs';

for (const page of ['docs/javascript.md', 'src/bindings/js/README.md']) {
  test(`the programs in ${page} print what it says`, () => {
    const programs = samplesIn(page).filter(({ output }) => output);
    assert.ok(programs.length > 0);
    for (const { code, output } of programs) {
      const args = ['--input-type=module', '-e', code];
      assert.equal(
        String(execFileSync(process.execPath, args, { cwd: import.meta.dirname })),
        output,
      );
    }
  });
}
