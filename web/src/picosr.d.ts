/** Rows of RGBA bytes, with no gaps and with colour not multiplied by alpha. `ImageData` is one. */
export interface Picture {
  data: Uint8ClampedArray | Uint8Array;
  width: number;
  height: number;
}

/** A result is `ImageData` wherever the host has that type. */
export type Result = typeof globalThis extends { ImageData: { prototype: infer Native } }
  ? Native
  : Picture & { data: Uint8ClampedArray };

export type Source = "auto" | "pristine" | "compressed" | "noisy" | "soft" | "sharp";

export interface UpscaleOptions {
  /** What the picture has been through. The default, "auto", estimates that from the pixels. */
  source?: Source;
  /** How fully to undo that, from 0 to 1. The default is 1. */
  strength?: number;
  /** From 1 to 100, if the picture is known to come from a JPEG of that quality. */
  jpegQuality?: number;
  /** What `Scene.follow` gave for this frame of a video. The picture is then not estimated. */
  traits?: number[];
  /** Called as the work goes on, with the part that is done, up to 1. Throwing from it ends the work. */
  onProgress?: (done: number) => void;
}

export interface Model {
  /** A model of scale 1 restores a picture at its own size. */
  readonly scale: number;
  /** Whether the model adapts to a picture's source. If not, it takes only "auto" and "pristine". */
  readonly adapts: boolean;

  /** Gives a new picture, with the bytes that Python gives. The work is done on the calling thread. */
  upscale(image: Picture, options?: UpscaleOptions): Promise<Result>;

  /** Begins a video. Estimating each frame by itself would make the result shimmer. */
  scene(options?: { source?: Source }): Scene;
}

export interface Scene {
  /** Gives the traits for the next frame: steady through a scene, and new at a cut. Call it in the frames' order. */
  follow(frame: Picture): number[];
}

export interface Location {
  /** The URL of a copy of the package's `dist` folder, or in Node its path. The default is that folder itself. */
  base?: string | { href: string };
}

export interface Catalogue {
  models: { name: string; summary: string; scales: number[]; adapts: boolean }[];
  sources: Source[];
}

/**
 * Loads a model by its name, or from the bytes that `picosr export --packed` wrote.
 * Left out, the model is "balanced", and the scale is 2 or that of the bytes.
 */
export function load(
  model?: string | ArrayBuffer | ArrayBufferView,
  scale?: number,
  where?: Location,
): Promise<Model>;

/** The names that `load` and `upscale` take. */
export function catalogue(where?: Location): Promise<Catalogue>;

/** The longest side of an input. */
export const MAX_SIDE: number;

/** The most pixels in a result. */
export const MAX_PIXELS: number;
