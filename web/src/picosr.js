// The package's interface. picosr.d.ts documents it.

import { bytesOf } from "./checks.js";
import { Engine } from "./engine.js";
import { distribution, read } from "./files.js";
import { AUTO, Model, NEAREST } from "./model.js";

export { MAX_PIXELS, MAX_SIDE } from "./checks.js";

const PNG_SIGNATURE = [137, 80, 78, 71, 13, 10, 26, 10];
const [PNG_COLOUR_TYPE, PNG_HAS_COLOUR] = [25, 2]; // The place of a byte in the file, and a bit of it.

export async function catalogue({ base } = {}) {
  const { models, sources } = await distribution(base);
  return structuredClone({ models, sources });
}

export async function load(model, scale, { base } = {}) {
  const [files, packed] = [await distribution(base), bytesOf((model ??= AUTO))];
  if (packed) {
    const engine = await Engine.open(files.module, packed);
    if (engine.demosaics) throw new TypeError("this is a model to demosaic, and cannot enlarge");
    if ((scale ?? engine.scale) !== engine.scale) {
      throw new RangeError(`this model is for scale ${engine.scale}, not ${scale}`);
    }
    return new Model(null, engine.scale, engine, null, files);
  }
  const { scales } = entryOf(model, files);
  if (!scales.includes((scale ??= 2))) {
    throw new RangeError(`${model} has no scale ${JSON.stringify(scale)}; choose from ${scales.join(", ")}`);
  }
  const open = async (name) => {
    if (entryOf(name, files).name === NEAREST) return null;
    const file = name === AUTO ? "auto.picosr" : `${name}_x${scale}.picosr`;
    return Engine.open(files.module, await read(new URL(file, files.folder)));
  };
  return new Model(model, scale, await open(model), open, files);
}

function entryOf(model, { models }) {
  const entry = models.find(({ name }) => name === model);
  if (entry) return entry;
  const names = models.map(({ name }) => name).join(", ");
  throw new RangeError(`unknown model '${model}'; give a packed model's bytes or one of ${names}`);
}

export async function readHeader(file, { base } = {}) {
  const bytes = bytesOf(file);
  if (!bytes) throw new TypeError("expected a file's bytes, as an ArrayBuffer or a view of one");
  if (PNG_SIGNATURE.every((byte, i) => bytes[i] === byte) && bytes.length > PNG_COLOUR_TYPE) {
    return { jpegQuality: 0, grey: !(bytes[PNG_COLOUR_TYPE] & PNG_HAS_COLOUR) };
  }
  const engine = await Engine.open((await distribution(base)).module);
  const { quality, channels } = engine.readJpeg(bytes);
  return { jpegQuality: quality, grey: channels === 1 };
}
