// One model in an instance of the WebAssembly module, and that instance's memory.

export const GREY = 1;
export const RGB = 3;
const TRAITS = 8;
const PAGE = 65536;
const ALIGNMENT = 64;
const STRIP_BYTES = 1 << 18; // A strip of the result stays in the cache until it is copied out.

export class Engine {
  #calls;
  #top;

  /** Checks a packed model, and makes it `this.model`. */
  constructor(instance, packed) {
    const calls = (this.#calls = instance.exports);
    this.#top = calls.__heap_base.value;
    this.model = this.reserve(calls.model_size());
    this.#check(calls.picosr_open(this.model, this.put(packed), packed.length));
    const size = calls.picosr_prepared_size(this.model);
    this.#check(calls.picosr_prepare(this.model, this.reserve(size), size));
    this.scale = calls.model_scale(this.model);
    this.demosaics = Boolean(calls.model_demosaics(this.model));
    this.adaptSize = calls.picosr_adapt_size(this.model);
  }

  /** A view of the memory. It lasts until the next `reserve`. */
  view(address, size) {
    return new Uint8Array(this.#calls.memory.buffer, address, size);
  }

  /** The address of `size` free bytes. A few more follow them, for the kernels that move whole vectors. */
  reserve(size) {
    const { memory } = this.#calls;
    const address = Math.ceil(this.#top / ALIGNMENT) * ALIGNMENT;
    const top = address + size + ALIGNMENT;
    if (top > memory.buffer.byteLength) memory.grow(Math.ceil((top - memory.buffer.byteLength) / PAGE));
    this.#top = top;
    return address;
  }

  put(bytes) {
    const address = this.reserve(bytes.length);
    this.view(address, bytes.length).set(bytes);
    return address;
  }

  /** Calls `work`, and then frees what it reserved. */
  borrowing(work) {
    const top = this.#top;
    try {
      return work();
    } finally {
      this.#top = top;
    }
  }

  #check(status) {
    if (!status) return;
    const text = this.view(this.#calls.picosr_message(status));
    throw new Error(new TextDecoder().decode(text.subarray(0, text.indexOf(0))));
  }

  /** Copies RGBA in as RGB. Gives its address, and whether every pixel was opaque. */
  putColour(rgba) {
    const address = this.put(rgba);
    return { address, opaque: Boolean(this.#calls.drop_alpha(address, rgba.length / 4)) };
  }

  /** The rows, or the columns, that an estimate reads. */
  samplePlaces(side) {
    const places = [];
    for (let place; (place = this.#calls.picosr_sample_place(side, places.length)) >= 0;) places.push(place);
    return places;
  }

  /** The model, adapted to the RGB picture that is `seen`. With none to see, it is adapted to no traits. */
  adapted(seen, source, jpegQuality, strength) {
    const [calls, size] = [this.#calls, this.adaptSize];
    const [traits, memory] = [this.put(new Uint8Array(TRAITS)), this.reserve(size)];
    if (seen) {
      const { address, width, height } = seen;
      this.#check(
        calls.estimate(this.model, address, width, height, source, jpegQuality, traits, memory, size),
      );
    }
    const model = this.reserve(calls.model_size());
    this.#check(calls.picosr_adapt(this.model, traits, strength, model, memory, size));
    return model;
  }

  border(model) {
    return this.#calls.picosr_border(model);
  }

  /** Runs `model` on the picture at `address`. Grey comes out as grey, and RGB as opaque RGBA. */
  run(model, address, width, height, format, out, onProgress) {
    const calls = this.#calls;
    const [wide, high] = [width * this.scale, height * this.scale];
    const rowBytes = wide * (format === RGB ? 4 : 1);
    const stripRows = Math.ceil(STRIP_BYTES / rowBytes);
    const size = calls.picosr_buffer_size(model, width, format);
    const [handle, buffer] = [this.reserve(4), this.reserve(size)];
    const [colours, strip] = [this.reserve(wide * RGB), this.reserve(stripRows * rowBytes)];
    this.#check(calls.picosr_start(handle, model, width, height, format, buffer, size));
    const stream = new DataView(calls.memory.buffer).getUint32(handle, true);

    for (let top = 0, next = address; top < high; top += stripRows) {
      const rows = Math.min(stripRows, high - top);
      for (let row = strip; row < strip + rows * rowBytes; row += rowBytes) {
        while (!calls.picosr_pull(stream, format === RGB ? colours : row)) {
          calls.picosr_push(stream, next);
          next += width * format;
        }
        if (format === RGB) calls.add_alpha(row, colours, wide);
      }
      out.set(this.view(strip, rows * rowBytes), top * rowBytes);
      onProgress?.((top + rows) / high);
    }
  }
}
