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

/** A rectangle of a picture, in whole pixels of the input. */
export interface Region {
  x: number;
  y: number;
  width: number;
  height: number;
}

export type Source = "auto" | "pristine" | "compressed" | "noisy" | "soft" | "sharp";

/** What a picture's file states, and its decoded pixels no longer show. `readHeader` gives it. */
export interface Header {
  /** From 1 to 100, if the picture comes from a JPEG of that quality, and otherwise 0. */
  jpegQuality?: number;
  /** Whether the file has one grey channel. The red channel is then run alone, as the command runs grey. */
  grey?: boolean;
}

/** The command's options of the same names. */
export interface Settings extends Header {
  /** What the picture has been through. The default, "auto", estimates that from the pixels. */
  source?: Source;
  /** How fully to undo that, from 0 to 1. The default is 1. */
  strength?: number;
  /** Each amount, from 0 to 1, replaces what is measured. Left out or null, the measure is used. */
  denoise?: number | null;
  deblur?: number | null;
  deblock?: number | null;
}

/** All that a picture's pixels decide. It is plain data, which can be posted to a worker. */
export interface Finding {
  /** The model that runs: the one that "auto" chose, or the one that was loaded. Null for a model's bytes. */
  model: string | null;
  /** The command's line, such as "JPEG near quality 60, blur". Null if nothing is to be undone. */
  summary: string | null;
  /** The amounts, from 0 to 255, that the model is adapted to. Null if nothing is to be undone. */
  traits: number[] | null;
}

export interface UpscaleOptions extends Settings {
  /** What `inspect` or `Scene.follow` gave, with the same settings. The picture is then not inspected. */
  found?: Finding;
  /** Gives only this part's result, with the pixels that it has in the whole result. */
  region?: Region;
  /** Called as the work goes on, with the part that is done, up to 1. Throwing from it ends the work. */
  onProgress?: (done: number) => void;
}

export interface Model {
  /** A model of scale 1 restores a picture at its own size. */
  readonly scale: number;
  /** Whether the model adapts to a source. If not, it takes only "auto" and "pristine", and no amounts. */
  readonly adapts: boolean;

  /** Gives a new picture, with the bytes that Python gives. The work is done on the calling thread. */
  upscale(image: Picture, options?: UpscaleOptions): Promise<Result>;

  /** Chooses and estimates as `upscale` would. It reads only a few tiles, so it is quick at any size. */
  inspect(image: Picture, settings?: Settings): Promise<Finding>;

  /**
   * The part of `image` that a region's result depends on. A worker that is sent only those pixels gets the
   * same result from `upscale`, given `found` and the region's place within them.
   */
  surroundings(image: Picture, options: Settings & { region: Region; found?: Finding }): Promise<Region>;

  /**
   * Begins a video. Inspecting each frame by itself would make the result shimmer. An `animation`, such as a
   * GIF, differs only in that "auto" may take it for pixel art.
   */
  scene(settings?: Settings & { animation?: boolean }): Scene;
}

export interface Scene {
  /** Inspects the next frame: steady through a scene, and anew at a cut. Await each call, in the frames' order. */
  follow(frame: Picture): Promise<Finding>;
}

export interface Location {
  /** The URL of a copy of the package's `dist` folder, or in Node its path. The default is that folder itself. */
  base?: string | { href: string };
}

export interface Catalogue {
  /** "auto" comes first. */
  models: { name: string; summary: string; scales: number[]; adapts: boolean }[];
  sources: Source[];
}

/**
 * Loads a model by its name, or from the bytes that `picosr export --packed` wrote. Left out, the model is
 * "auto", and the scale is 2 or that of the bytes. "auto" fetches each model when it first chooses it.
 */
export function load(
  model?: string | ArrayBuffer | ArrayBufferView,
  scale?: number,
  where?: Location,
): Promise<Model>;

/** The names that `load` and `upscale` take. */
export function catalogue(where?: Location): Promise<Catalogue>;

/** Reads the settings that a JPEG or a PNG states from the file's bytes. Any other file states none. */
export function readHeader(file: ArrayBuffer | ArrayBufferView, where?: Location): Promise<Required<Header>>;

/** The longest side of an input. */
export const MAX_SIDE: number;

/** The most pixels in a result. */
export const MAX_PIXELS: number;
