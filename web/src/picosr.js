// The package's interface. picosr.d.ts documents it.

import { Engine, TRAITS } from "./engine.js";
import { distribution, read } from "./files.js";

const FULL_STRENGTH = 256;

export const MAX_SIDE = 1 << 16;
export const MAX_PIXELS = 1 << 28; // A result of this size is 1 GiB, which every host can allocate.

export async function catalogue({ base } = {}) {
  const { models, sources } = await distribution(base);
  return structuredClone({ models, sources });
}

export async function load(model, scale, { base } = {}) {
  const files = await distribution(base);
  const packed = await packedBytes(model ?? files.default, scale, files);
  const engine = new Engine(await WebAssembly.instantiate(files.module), packed);
  if (engine.demosaics) throw new TypeError("this is a model to demosaic, and cannot enlarge");
  if ((scale ?? engine.scale) !== engine.scale) {
    throw new RangeError(`this model is for scale ${engine.scale}, not ${scale}`);
  }
  return new Model(engine, files);
}

function packedBytes(model, scale, { models, folder }) {
  if (model instanceof ArrayBuffer) return new Uint8Array(model);
  if (ArrayBuffer.isView(model)) return new Uint8Array(model.buffer, model.byteOffset, model.byteLength);
  const entry = models.find(({ name }) => name === model);
  if (!entry) {
    const names = models.map(({ name }) => name).join(", ");
    throw new RangeError(`unknown model '${model}'; give a packed model's bytes or one of ${names}`);
  }
  if (!entry.scales.includes((scale ??= 2))) {
    throw new RangeError(
      `${model} has no scale ${JSON.stringify(scale)}; choose from ${entry.scales.join(", ")}`,
    );
  }
  return read(new URL(`${model}_x${scale}.picosr`, folder));
}

function checkImage(image, scale) {
  const { data, width, height } = image ?? {};
  if (!ArrayBuffer.isView(data) || !/^Uint8(Clamped)?Array$/.test(data[Symbol.toStringTag])) {
    throw new TypeError("expected ImageData, or { data, width, height } with data as bytes of RGBA");
  }
  if (![width, height].every((side) => Number.isInteger(side) && side > 0)) {
    throw new RangeError(`width and height must be whole numbers of at least 1, not ${width} and ${height}`);
  }
  if (Math.max(width, height) > MAX_SIDE || width * height * scale ** 2 > MAX_PIXELS) {
    const limits = `${MAX_SIDE} pixels a side, and a result of ${MAX_PIXELS} pixels`;
    throw new RangeError(`${width}x${height} is too large at x${scale}; the limits are ${limits}`);
  }
  if (data.length !== 4 * width * height) {
    throw new RangeError(
      `${width}x${height} RGBA is ${4 * width * height} bytes, but data has ${data.length}`,
    );
  }
}

function checkTraits(traits) {
  const isByte = (value) => Number.isInteger(value) && value >= 0 && value <= 255;
  if (!Array.isArray(traits) || traits.length !== TRAITS || !traits.every(isByte)) {
    throw new RangeError(`traits must be ${TRAITS} whole numbers from 0 to 255, as a scene's follow() gives`);
  }
}

/** ImageData where the host has it, so that a canvas takes the result as it is. */
function newImage(width, height, colorSpace) {
  if (globalThis.ImageData) return new ImageData(width, height, { colorSpace });
  return { data: new Uint8ClampedArray(4 * width * height), width, height };
}

/** Halves go to the even number, as in Python. */
function round(value) {
  return value % 2 === 0.5 ? Math.floor(value) : Math.round(value);
}

class Model {
  #engine;
  #files;

  constructor(engine, files) {
    this.#engine = engine;
    this.#files = files;
  }

  get scale() {
    return this.#engine.scale;
  }

  get adapts() {
    return this.#engine.adaptSize > 0;
  }

  async upscale(image, { source = "auto", strength = 1, jpegQuality = 0, traits, onProgress } = {}) {
    const [engine, scale] = [this.#engine, this.scale];
    checkImage(image, scale);
    this.#checkOptions(source, strength, jpegQuality);
    if (traits !== undefined) checkTraits(traits);
    const out = newImage(engine.resultSide(image.width), engine.resultSide(image.height), image.colorSpace);
    const undoes = this.adapts && source !== "pristine" && strength > 0;
    if (scale === 1 && !undoes) {
      out.data.set(image.data);
      onProgress?.(1);
      return out;
    }

    engine.borrowing(() => {
      const given = engine.putImage(image);
      let model = engine.model;
      if (undoes) {
        const kind = this.#files.measured.indexOf(source);
        const found = traits ? engine.put(traits) : engine.estimate(given, kind, jpegQuality);
        model = engine.adapted(found, round(strength * FULL_STRENGTH));
      }
      engine.run(model, given, out, onProgress);
    });
    return out;
  }

  scene({ source = "auto" } = {}) {
    this.#checkOptions(source, 1, 0);
    const [engine, kind] = [this.#engine, this.#files.measured.indexOf(source)];
    const state = new Uint8Array(engine.sceneSize);
    return {
      follow: (frame) => {
        checkImage(frame, this.scale);
        if (!this.adapts || source === "pristine") return Array(TRAITS).fill(0);
        return engine.borrowing(() => engine.follow(state, engine.putImage(frame), kind));
      },
    };
  }

  #checkOptions(source, strength, jpegQuality) {
    const { sources } = this.#files;
    if (!sources.includes(source)) {
      throw new RangeError(`unknown source '${source}'; choose from ${sources.join(", ")}`);
    }
    if (!this.adapts && source !== "auto" && source !== "pristine") {
      throw new RangeError(`this model does not adapt to a source, so '${source}' would have no effect`);
    }
    if (!(typeof strength === "number" && strength >= 0 && strength <= 1)) {
      throw new RangeError(`strength must be a number from 0 to 1, not ${strength}`);
    }
    if (!(Number.isInteger(jpegQuality) && jpegQuality >= 0 && jpegQuality <= 100)) {
      throw new RangeError(`jpegQuality must be a whole number from 0 to 100, not ${jpegQuality}`);
    }
  }
}
