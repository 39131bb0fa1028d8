#!/usr/bin/env -S node --no-warnings --no-turbo-fast-api-calls
// usage: wasi-run.mjs PROGRAM [ARGUMENT...]. The program's paths must be absolute.
// Without the second flag, node 20 can crash when it collects garbage during a call to WASI.
import { readFileSync } from 'node:fs';
import { WASI } from 'node:wasi';

const args = process.argv.slice(2);
// cmocka then prints a failure at once, and not after a jump that it cannot make here.
const env = { CMOCKA_TEST_ABORT: '1' };
const wasi = new WASI({ version: 'preview1', args, env, preopens: { '/': '/' }, returnOnExit: true });
const imports = { wasi_snapshot_preview1: wasi.wasiImport };
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), imports);
process.exitCode = wasi.start(instance);
