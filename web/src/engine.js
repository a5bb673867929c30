// One model in an instance of the WebAssembly module, and that instance's memory.

export const TRAITS = 10;
const RGBA = 4; // The picosr_format, and the bytes of a pixel.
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
    this.scale = calls.picosr_result_side(this.model, 2) / 2;
    this.demosaics = Boolean(calls.model_demosaics(this.model));
    this.sceneSize = calls.scene_size();
    this.adaptSize = calls.picosr_adapt_size(this.model);
  }

  /** A view of the memory, which is valid until the next `reserve`. */
  view(address, size) {
    return new Uint8Array(this.#calls.memory.buffer, address, size);
  }

  /** The address of `size` free bytes. */
  reserve(size) {
    const { memory } = this.#calls;
    const address = Math.ceil(this.#top / ALIGNMENT) * ALIGNMENT;
    const top = address + size;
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

  resultSide(side) {
    return this.#calls.picosr_result_side(this.model, side);
  }

  /** Copies an image in. Gives the addresses of its samples and of its picosr_picture, and its size. */
  putImage({ data, width, height }) {
    const [samples, picture] = [this.put(data), this.reserve(this.#calls.picture_size())];
    this.#calls.set_picture(picture, samples, width, height);
    return { samples, picture, width, height };
  }

  /** Gives the address of the traits of an image that has been put. */
  estimate({ picture }, source, jpegQuality) {
    const [traits, size] = [this.reserve(TRAITS), this.adaptSize];
    const memory = this.reserve(size);
    this.#check(this.#calls.picosr_estimate(this.model, picture, source, jpegQuality, traits, memory, size));
    return traits;
  }

  /** Moves a scene on by one frame, and gives that frame's traits. `state` holds the scene's bytes. */
  follow(state, image, source) {
    const [calls, scene] = [this.#calls, this.put(state)];
    if (calls.picosr_follow(scene, image.picture)) calls.picosr_learn(scene, this.estimate(image, source, 0));
    state.set(this.view(scene, state.length));
    return [...this.view(calls.scene_traits(scene), TRAITS)];
  }

  /** Gives the address of the model, adapted to the traits at that address. */
  adapted(traits, strength) {
    const [model, memory] = [this.reserve(this.#calls.model_size()), this.reserve(this.adaptSize)];
    this.#check(this.#calls.picosr_adapt(this.model, traits, strength, model, memory, this.adaptSize));
    return model;
  }

  /** Runs `model` on an image that has been put, and fills the image `out`. */
  run(model, { samples, width, height }, out, onProgress) {
    const [calls, rowBytes] = [this.#calls, out.width * RGBA];
    const stripRows = Math.ceil(STRIP_BYTES / rowBytes);
    const size = calls.picosr_buffer_size(model, width, RGBA);
    const [handle, buffer, strip] = [this.reserve(4), this.reserve(size), this.reserve(stripRows * rowBytes)];
    this.#check(calls.picosr_start(handle, model, width, height, RGBA, buffer, size));
    const stream = new DataView(calls.memory.buffer).getUint32(handle, true);

    for (let top = 0, next = samples; top < out.height; top += stripRows) {
      const rows = Math.min(stripRows, out.height - top);
      for (let row = strip; row < strip + rows * rowBytes; row += rowBytes) {
        for (; !calls.picosr_pull(stream, row); next += width * RGBA) calls.picosr_push(stream, next);
      }
      out.data.set(this.view(strip, rows * rowBytes), top * rowBytes);
      onProgress?.((top + rows) / out.height);
    }
  }
}
