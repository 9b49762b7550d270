// Posts a body with its length, as a stream, and compressed.

import { gzipSync } from "node:zlib";

const [url, body] = process.argv.slice(2);
for (const options of [
  { body },
  { body: new Blob([body]).stream(), duplex: "half" },
  { body: gzipSync(body), headers: { "Content-Encoding": "gzip" } },
]) {
  console.log(await (await fetch(url, { method: "POST", ...options })).text());
}
