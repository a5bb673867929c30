// What `load` gives. Like Python's `Enlarger`, it chooses a model, estimates the source, and then runs.

import { checkedRegion, checkedRequest, checkTraits } from "./checks.js";
import { newImage, partAround, repeatPixels } from "./pixels.js";

export const [AUTO, NEAREST] = ["auto", "nearest"];
const [NAMES_A_FAULT, MEASURES_NOTHING, VIDEO_OR_DEEP] = [1, 2, 4]; // These are picosr_choose's hints.

export class Model {
  #name;
  #scale;
  #own;
  #open;
  #files;
  #chosen = new Map();

  /** `own` is the model's engine, or the chooser's for "auto", or null for "nearest". `open` gives others. */
  constructor(name, scale, own, open, files) {
    [this.#name, this.#scale, this.#own, this.#open, this.#files] = [name, scale, own, open, files];
  }

  get scale() {
    return this.#scale;
  }

  get adapts() {
    return this.#own?.adaptSize > 0;
  }

  async upscale(image, options = {}) {
    const region = checkedRegion(image, this.#scale, options.region);
    const { engine, adaptation, part } = await this.#prepare(image, region, options);
    const side = (start, length) =>
      engine ? engine.resultSide(start + length) - engine.resultSide(start) : length * this.#scale;
    const out = newImage(side(region.x, region.width), side(region.y, region.height), image.colorSpace);
    if (engine) {
      engine.run(adaptation, image, { ...part, grey: options.grey }, region, out, options.onProgress);
    } else {
      repeatPixels(image, region, this.#scale, out);
      options.onProgress?.(1);
    }
    return out;
  }

  async surroundings(image, options = {}) {
    const { part } = await this.#prepare(image, checkedRegion(image, this.#scale, options.region), options);
    return { x: part.x, y: part.y, width: part.width, height: part.height };
  }

  async inspect(image, settings = {}) {
    checkedRegion(image, 0);
    return this.#inspect(image, this.#request(settings), null);
  }

  scene(settings = {}) {
    const request = this.#request(settings);
    const moving = { hints: settings.animation ? 0 : VIDEO_OR_DEEP, choices: this.#own?.newChoices() };
    return {
      follow: async (frame) => {
        checkedRegion(frame, 0);
        return this.#inspect(frame, request, moving);
      },
    };
  }

  #request(settings) {
    return checkedRequest(settings, this.#files.sources, this.adapts);
  }

  /** The engine that runs the model of that name. A model that could not be fetched is tried again. */
  async #engine(name) {
    if (this.#name !== AUTO) return this.#own;
    if (name === AUTO)
      throw new RangeError("found.model must be the model that auto chose, as inspect() gives");
    if (!this.#chosen.has(name)) this.#chosen.set(name, await this.#open(name));
    return this.#chosen.get(name);
  }

  /** `moving` holds what a video's frames share, and is null for a still. */
  async #inspect(image, request, moving) {
    let model = this.#name;
    const sample = this.adapts ? this.#own.sample(image, request.grey) : null;
    if (model === AUTO) {
      const hints = (request.pinned ? NAMES_A_FAULT : 0) | (request.measures ? 0 : MEASURES_NOTHING);
      model = this.#own.choose(sample, hints | (moving?.hints ?? 0), moving?.choices);
    }
    const engine = await this.#engine(model);
    if (!engine?.adaptSize || !request.undoes) return { model, summary: null, traits: null };

    let traits = Array(engine.traitCount).fill(0);
    if (request.measures) {
      if (moving && moving.engine !== engine) Object.assign(moving, { engine, scene: engine.newScene() });
      const source = this.#files.measured.indexOf(request.source);
      traits = engine.estimate(sample, source, moving ? 0 : request.jpegQuality, moving?.scene);
    }
    if (!request.given.length) return { model, summary: engine.summarise(traits), traits };
    traits = engine.withAmounts(traits, request.amounts);
    const given = request.given.map((pair) => pair.join(" ")).join(", ");
    return { model, summary: `${engine.summarise(traits)} (as set: ${given})`, traits };
  }

  /** How a region is run. With no engine, its pixels are only repeated. */
  async #prepare(image, region, options) {
    const request = this.#request(options);
    const found = options.found ?? (await this.#inspect(image, request, null));
    const engine = await this.#engine(found.model);
    if (engine) checkTraits(found.traits, engine.traitCount);
    const adaptation = { traits: request.undoes ? found.traits : null, strength: request.strength };
    if (!engine || (this.#scale === 1 && !adaptation.traits)) return { part: region };
    return { engine, adaptation, part: partAround(image, region, engine.border(adaptation)) };
  }
}
