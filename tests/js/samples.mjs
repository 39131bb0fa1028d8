import { readFileSync } from 'node:fs';

/** The JavaScript in a page of the manual, with the label of each block and the output after it. */
export function samplesIn(page) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
  const blocks = text.matchAll(/^```js ?(\w*)\n(.*?)^```\n(?:\n```text output\n(.*?)^```)?/gms);
  return Array.from(blocks, ([, label, code, output]) => ({ label, code, output }));
}
