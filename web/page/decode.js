// Reads a picture's file as the command does: upright, with its stored samples, and with its profile kept
// aside.

import { readHeader } from "../src/picosr.js";
import { drawn, hasAlpha, pixelsOf } from "./canvas.js";
import { turnOf } from "./exif.js";
import { readMetadata, withMetadata } from "./metadata.js";
import { hasParts, join, split } from "./parts.js";
import { CUT_OFF, DAMAGED, Problem } from "./problems.js";
import { isCutOff, warningsOf } from "./warnings.js";

/** Runs a decoder. If it refuses the file, the error says why. */
async function decoding(work, { kind, parts }) {
  try {
    return await work();
  } catch {
    throw new Problem(parts && isCutOff(kind, parts) ? CUT_OFF : DAMAGED);
  }
}

export class Picture {
  /** `facts` are what `identify` gave. */
  static async open(file, facts) {
    const [picture, bytes] = [new Picture(), new Uint8Array(await file.arrayBuffer())];
    const parts = hasParts(facts.kind) ? split(facts.kind, bytes) : null;
    const metadata = parts ? await readMetadata(facts.kind, parts) : {};
    return Object.assign(picture, facts, {
      file,
      parts,
      metadata,
      turn: turnOf(metadata.exif),
      header: await readHeader(bytes),
      warnings: parts ? warningsOf(facts.kind, parts) : [],
    });
  }

  /**
   * The file with no EXIF, since browsers heed its orientation only in some formats, and with this profile.
   */
  async #bare(icc) {
    return this.parts ? join(this.kind, await withMetadata(this.kind, this.parts, { icc })) : this.file;
  }

  /** With no profile in the file, the browser has nothing to convert. */
  #stored() {
    return this.#bare(this.metadata.icc === undefined ? undefined : null);
  }

  async #draw(file, options) {
    const bitmap = await decoding(() => createImageBitmap(file), this);
    const context = drawn(bitmap, bitmap, this.turn, options);
    bitmap.close();
    return context;
  }

  /** Gives { pixels, canvas } of the first frame, and sets `hasAlpha`. */
  async first() {
    const context = await this.#draw(await this.#stored());
    const pixels = pixelsOf(context);
    this.hasAlpha = hasAlpha(pixels);
    return { pixels, canvas: context.canvas };
  }

  /** The first frame in its true colours, for the screen. `canvas` is what `first` gave. */
  async shown(canvas) {
    if (this.metadata.icc) ({ canvas } = await this.#draw(await this.#bare(), { colorSpace: "display-p3" }));
    return canvas.transferToImageBitmap();
  }

  /** Yields { pixels, milliseconds } for each frame of an animation. */
  async *eachFrame() {
    const data = await (await this.#stored()).arrayBuffer();
    const decoder = new ImageDecoder({ data, type: `image/${this.kind}` });
    try {
      for (let frameIndex = 0; frameIndex < this.frames; frameIndex++) {
        const { image } = await decoding(() => decoder.decode({ frameIndex }), this);
        const size = { width: image.displayWidth, height: image.displayHeight };
        const frame = {
          pixels: pixelsOf(drawn(image, size, this.turn)),
          milliseconds: image.duration / 1000,
        };
        image.close();
        yield frame;
      }
    } finally {
      decoder.close();
    }
  }
}
