// Prints the validator's errors and warnings about one file, as JSON. Usage: node validate.mjs FILE
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import validator from "gltf-validator";

const file = pathToFileURL(process.argv[2]);
const read = async (url) => new Uint8Array(await readFile(url));
const report = await validator.validateBytes(await read(file), {
  externalResourceFunction: (uri) => read(new URL(uri, file)),
});
console.log(JSON.stringify(report.issues.messages.filter((message) => message.severity < 2)));
