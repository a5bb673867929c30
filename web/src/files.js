// Reading what `npm run build` made: the WebAssembly modules, the list of models, and the packed models.

const DIST = "../dist/";
// A bundler leaves an import alone if its name is not a literal.
const [NODE_FILES, NODE_URLS] = ["node:fs/promises", "node:url"];

// A module whose function `f` gives the relaxed dot product of two ones and two copies of a byte.
const RELAXED_PROBE = Uint8Array.of(
  ...[0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0],
  ...[10, 18, 1, 16, 0, 65, 1, 253, 15, 32, 0, 253, 15, 253, 146, 2, 253, 24, 0, 11],
);

/** The relaxed module needs a host that takes those bytes as unsigned, as x86 does. Arm gains nothing by it. */
async function suitsRelaxed() {
  if (!WebAssembly.validate(RELAXED_PROBE)) return false;
  return (await WebAssembly.instantiate(RELAXED_PROBE)).instance.exports.f(255) === 2 * 255;
}

export async function read(url) {
  if (url.protocol === "file:") {
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ NODE_FILES);
    return readFile(url).catch((error) => {
      throw new Error(`${error.message}; 'npm run build' makes picosr's files`, { cause: error });
    });
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be fetched: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function openFolder(folder) {
  const index = JSON.parse(new TextDecoder().decode(await read(new URL("index.json", folder))));
  const relaxed = await suitsRelaxed();
  const bytes = await read(new URL(relaxed ? "picosr-relaxed.wasm" : "picosr.wasm", folder));
  return { ...index, folder, module: await WebAssembly.compile(bytes) };
}

/** A `base` that is no URL is relative to the page, or in Node is a path. A drive's letter is no scheme. */
async function folderAt(base) {
  const folder = String(base).replace(/\/?$/, "/");
  if (globalThis.location || /^[a-z][a-z\d+.-]+:/i.test(folder))
    return new URL(folder, globalThis.location?.href);
  const { pathToFileURL } = await import(/* webpackIgnore: true */ /* @vite-ignore */ NODE_URLS);
  return pathToFileURL(folder);
}

const opened = new Map();

/** The index of the folder at `base`, with its URL and its compiled module. A failure is not remembered. */
export async function distribution(base) {
  const folder = base ? await folderAt(base) : new URL(DIST, import.meta.url);
  if (!opened.has(folder.href)) {
    opened.set(folder.href, openFolder(folder));
    opened.get(folder.href).catch(() => opened.delete(folder.href));
  }
  return opened.get(folder.href);
}
