// The package's interface. picosr.d.ts documents it.

import { alphaOf, fillHidden, putAlpha, visibleSample } from "./alpha.js";
import { Engine, GREY, RGB } from "./engine.js";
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

  async upscale(image, { source = "auto", strength = 1, jpegQuality = 0, onProgress } = {}) {
    const [engine, scale] = [this.#engine, this.scale];
    checkImage(image, scale);
    this.#checkOptions(source, strength, jpegQuality);
    const { data, width, height } = image;
    const out = newImage(width * scale, height * scale, image.colorSpace);
    const undoes = this.adapts && source !== "pristine" && strength > 0;
    if (scale === 1 && !undoes) {
      out.data.set(data);
      onProgress?.(1);
      return out;
    }

    engine.borrowing(() => {
      const { address, opaque } = engine.putColour(data);
      let model = engine.model;
      if (undoes) {
        const seen = opaque ? { address, width, height } : this.#visiblePart(image);
        const kind = this.#files.measured.indexOf(source);
        model = engine.adapted(seen, kind, jpegQuality, round(strength * FULL_STRENGTH));
      }
      if (opaque) engine.run(model, address, width, height, RGB, out.data, onProgress);
      else this.#runWithAlpha(model, address, image, out, onProgress);
    });
    return out;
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

  #visiblePart(image) {
    const sample = visibleSample(image, (side) => this.#engine.samplePlaces(side));
    return sample && { ...sample, address: this.#engine.put(sample.rgb) };
  }

  /** Alpha is drawn, not captured, so its model does not adapt. */
  #runWithAlpha(model, address, { data, width, height }, out, onProgress) {
    const [engine, alpha] = [this.#engine, alphaOf(data)];
    const enlarged = new Uint8Array(out.width * out.height);
    const reach = Math.max(engine.border(model), engine.border(engine.model));
    const half = (before) => (done) => onProgress?.((before + done) / 2);
    fillHidden(engine.view(address, RGB * alpha.length), alpha, width, reach);
    engine.run(model, address, width, height, RGB, out.data, half(0));
    engine.run(engine.model, engine.put(alpha), width, height, GREY, enlarged, half(1));
    putAlpha(out.data, enlarged, alpha, width, this.scale);
  }
}
