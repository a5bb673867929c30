// One packed model in an instance of the WebAssembly module, and that instance's memory.

import { isOpaque } from "./pixels.js";

const PAGE = 65536;
const ALIGNMENT = 64;
const SLACK = 16; // The port's conversions of pixels may run so many bytes past their end.
const RGBA = 4; // The bytes of a pixel.
const PROGRESS_BYTES = 1 << 18; // Progress is reported each time the result has grown by so much.
const MEASURED = -1;
const FULL_AMOUNT = 256;

/** An amount from 0 to 1 as the engine takes it. Halves go to the even number, as in Python. */
function steps(amount) {
  const value = amount * FULL_AMOUNT;
  return value % 2 === 0.5 ? Math.floor(value) : Math.round(value);
}

/** The picosr_format in which RGBA is run. Its value is its number of channels. */
function formatOf({ grey, opaque }) {
  return (grey ? 1 : 3) + (opaque ? 0 : 1);
}

export class Engine {
  #calls;
  #top;
  #takeRow;
  #adapted;

  /** An engine that is given no model can still read a JPEG's header. */
  static async open(module, packed) {
    const engine = new Engine();
    const instance = await WebAssembly.instantiate(module, { host: { take_row: () => engine.#takeRow() } });
    engine.#calls = instance.exports;
    engine.#top = instance.exports.__heap_base.value;
    if (packed) engine.#load(packed);
    return engine;
  }

  #load(packed) {
    const calls = this.#calls;
    this.model = this.#reserve(calls.model_size());
    this.#check(calls.picosr_open(this.model, this.#put(packed), packed.length));
    const size = calls.picosr_prepared_size(this.model);
    this.#check(calls.picosr_prepare(this.model, this.#reserve(size), size));
    this.scale = calls.picosr_result_side(this.model, 2) / 2;
    this.demosaics = Boolean(calls.model_demosaics(this.model));
    this.traitCount = calls.traits_size();
    this.adaptSize = calls.picosr_adapt_size(this.model);
    this.#adapted = { model: this.#reserve(calls.model_size()), memory: this.#reserve(this.adaptSize) };
  }

  /** A view of the memory, which is valid until the next `reserve`. */
  #view(address, size) {
    return new Uint8Array(this.#calls.memory.buffer, address, size);
  }

  /** The address of `size` free bytes. */
  #reserve(size) {
    const { memory } = this.#calls;
    const address = Math.ceil(this.#top / ALIGNMENT) * ALIGNMENT;
    const top = address + size + SLACK;
    if (top > memory.buffer.byteLength) memory.grow(Math.ceil((top - memory.buffer.byteLength) / PAGE));
    this.#top = top;
    return address;
  }

  #put(bytes) {
    const address = this.#reserve(bytes.length);
    this.#view(address, bytes.length).set(bytes);
    return address;
  }

  /** Calls `work`, and then frees what it reserved. */
  #borrowing(work) {
    const top = this.#top;
    try {
      return work(this.#calls);
    } finally {
      this.#top = top;
    }
  }

  /** Lends the engine a structure that JavaScript keeps between calls, or null. */
  #lending(state, work) {
    return this.#borrowing((calls) => {
      const address = state ? this.#put(state) : 0;
      const result = work(calls, address);
      state?.set(this.#view(address, state.length));
      return result;
    });
  }

  #text(address) {
    const bytes = this.#view(address);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  #check(status) {
    if (status) throw new Error(this.#text(this.#calls.picosr_message(status)));
  }

  #traitsAt(address) {
    return [...this.#view(address, this.traitCount)];
  }

  /** Copies a part of an image in, and gives the address of its picosr_picture. */
  #putPicture(image, kind, { x = 0, y = 0, width, height } = image) {
    const [samples, picture] = [
      this.#reserve(RGBA * width * height),
      this.#reserve(this.#calls.picture_size()),
    ];
    const rows = this.#view(samples);
    for (let row = 0, from = RGBA * (y * image.width + x); row < height; row++, from += RGBA * image.width) {
      rows.set(image.data.subarray(from, from + RGBA * width), RGBA * width * row);
    }
    this.#calls.set_picture(picture, samples, width, height, formatOf(kind));
    return picture;
  }

  readJpeg(bytes) {
    return this.#borrowing((calls) => {
      const file = [this.#put(bytes), bytes.length];
      return { quality: calls.jpeg_quality(...file), channels: calls.jpeg_channels(...file) };
    });
  }

  resultSide(side) {
    return this.#calls.picosr_result_side(this.model, side);
  }

  /** The tiles that `choose`, `estimate` and `follow` read, as a picture of their own. */
  sample({ data, width, height }, grey) {
    const [columns, rows] = [width, height].map((side) => {
      const places = [];
      for (let place; (place = this.#calls.picosr_sample_place(side, places.length)) >= 0;)
        places.push(place);
      return places;
    });
    const tiles = new Uint8Array(RGBA * columns.length * rows.length);
    for (let first = 0, stop = 1; first < columns.length; first = stop++) {
      while (columns[stop] === columns[stop - 1] + 1) stop++; // Neighbouring columns are copied together.
      for (let y = 0; y < rows.length; y++) {
        const from = RGBA * (rows[y] * width + columns[first]);
        tiles.set(data.subarray(from, from + RGBA * (stop - first)), RGBA * (y * columns.length + first));
      }
    }
    const picture = { data: tiles, width: columns.length, height: rows.length };
    return { ...picture, grey, opaque: isOpaque(picture), whole: [width, height] };
  }

  newChoices() {
    return new Uint8Array(this.#calls.choices_size());
  }

  newScene() {
    return new Uint8Array(this.#calls.scene_size());
  }

  /** The name that auto takes. This engine's model is the chooser, and `choices` is null for a still. */
  choose(sample, hints, choices) {
    return this.#lending(choices, (calls, moving) => {
      const [picture, name] = [this.#putPicture(sample, sample), this.#reserve(4)];
      const memory = [this.#adapted.memory, this.adaptSize];
      this.#check(
        calls.picosr_choose_by_sample(this.model, picture, ...sample.whole, hints, moving, name, ...memory),
      );
      return this.#text(new DataView(calls.memory.buffer).getUint32(name, true));
    });
  }

  /** A picture's traits. With a `scene`, they are held steady through the frames that it has been given. */
  estimate(sample, source, jpegQuality, scene) {
    return this.#lending(scene, (calls, moving) => {
      const [picture, traits] = [this.#putPicture(sample, sample), this.#reserve(this.traitCount)];
      if (!moving || calls.picosr_follow(moving, picture)) {
        const memory = [this.#adapted.memory, this.adaptSize];
        this.#check(calls.picosr_estimate(this.model, picture, source, jpegQuality, traits, ...memory));
        if (moving) calls.picosr_learn(moving, traits);
      }
      return this.#traitsAt(moving ? calls.scene_traits(moving) : traits);
    });
  }

  /** `amounts` are those of picosr_amounts, in order. */
  withAmounts(traits, amounts) {
    return this.#borrowing((calls) => {
      const given = Int32Array.from(amounts, (amount) => (amount === null ? MEASURED : steps(amount)));
      const address = this.#put(traits);
      calls.picosr_set_amounts(this.model, this.#put(new Uint8Array(given.buffer)), address);
      return this.#traitsAt(address);
    });
  }

  summarise(traits) {
    return this.#borrowing((calls) => {
      const summary = this.#reserve(calls.summary_size());
      this.#check(calls.picosr_summarise(this.model, this.#put(traits), summary));
      return this.#text(summary);
    });
  }

  /** The address of the model for those traits, which may be null. It is kept until they change. */
  #modelFor({ traits, strength }) {
    if (!traits) return this.model;
    const [adapted, key] = [this.#adapted, `${traits} ${strength}`];
    if (adapted.key !== key) {
      adapted.key = null;
      this.#borrowing((calls) => {
        const into = [adapted.model, adapted.memory, this.adaptSize];
        this.#check(calls.picosr_adapt(this.model, this.#put(traits), steps(strength), ...into));
      });
      adapted.key = key;
    }
    return adapted.model;
  }

  /** How many pixels away an opaque pixel can still affect the result. */
  border(adaptation) {
    return Math.max(
      this.#calls.picosr_border(this.#modelFor(adaptation)),
      this.#calls.picosr_border(this.model),
    );
  }

  /** Fills the image `out` with the result of `region`, from the pixels of `image` in `part` around it. */
  run(adaptation, image, part, region, out, onProgress) {
    const model = this.#modelFor(adaptation);
    this.#borrowing((calls) => {
      const [picture, start] = [this.#putPicture(image, part, part), region.y - part.y];
      const [row, rgba] = [0, 1].map(() => this.#reserve(RGBA * this.resultSide(part.width)));
      const size = calls.picosr_buffer_size(model, part.width, formatOf(part));
      const buffer = this.#reserve(size);
      const wanted = this.#view(rgba + RGBA * this.resultSide(region.x - part.x), RGBA * out.width);
      const period = Math.ceil(PROGRESS_BYTES / wanted.length);

      // An exception that passed through the module would leak a part of its stack, so it waits here.
      let [rows, thrown] = [0, null];
      this.#takeRow = () => {
        out.data.set(wanted, rows++ * wanted.length);
        try {
          if (rows % period === 0 || rows === out.height) onProgress?.(rows / out.height);
        } catch (error) {
          thrown = { error };
        }
        return !thrown;
      };
      const status = calls.run_band(model, picture, start, start + region.height, row, rgba, buffer, size);
      this.#takeRow = null;
      if (thrown) throw thrown.error;
      this.#check(status);
    });
  }
}
