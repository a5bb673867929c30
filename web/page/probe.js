// Reads a video's container, to tell before any work what the browser can do with it.

import { ALL_FORMATS, BlobSource, Input, MATROSKA, QTFF, WEBM } from "../vendor/mediabunny.js";
import { turnedSize } from "./canvas.js";
import { Problem } from "./problems.js";

const CONTAINERS = new Map([
  [QTFF, "mov"],
  [WEBM, "webm"],
  [MATROSKA, "mkv"],
]);
const CODEC_NAMES = { avc: "H.264", ac3: "AC-3", eac3: "E-AC-3", prores: "ProRes", truehd: "TrueHD" };

export const openVideo = (file) => new Input({ source: new BlobSource(file), formats: ALL_FORMATS });

export const nameOfCodec = (codec) => CODEC_NAMES[codec] ?? codec?.toUpperCase();

export async function codecName(track) {
  return nameOfCodec(await track.getCodec()) ?? `“${await track.getInternalCodecId()}”`;
}

async function warningsOf(input, track) {
  const [warnings, sound] = [[], await input.getPrimaryAudioTrack()];
  if (sound && globalThis.AudioDecoder && !(await sound.canDecode())) {
    const saved = (await sound.getCodec()) ? "A saved MP4 or MKV keeps it." : "A saved video will have none.";
    warnings.push(`This browser cannot play its ${await codecName(sound)} sound. ${saved}`);
  }
  if (await track.hasHighDynamicRange()) warnings.push("It is in HDR, and will be shown and saved without.");
  if (await track.canBeTransparent()) warnings.push("Any transparency in it will be lost in a saved video.");
  return warnings;
}

async function read(input) {
  const track = await input.getPrimaryVideoTrack().catch(() => {
    throw new Problem("The video is damaged or cut off, and cannot be read. Download or copy it again.");
  });
  if (!track)
    throw new Problem("No picture was found in it. It has only sound, or it is cut off before its end.");
  if (globalThis.VideoDecoder && !(await track.canDecode())) {
    const cure = (await track.getCodec()) ? "Try another browser" : "Convert it to H.264 first";
    const name = await codecName(track);
    throw new Problem(`This browser cannot read its ${name} video. ${cure}, or use the picosr command.`);
  }
  const stored = { width: await track.getCodedWidth(), height: await track.getCodedHeight() };
  return {
    ...turnedSize(stored, { rotation: await track.getRotation() }),
    container: CONTAINERS.get(await input.getFormat()) ?? "mp4",
    seconds: (await input.computeDuration()) - Math.max(0, await input.getFirstTimestamp()),
    rate: (await track.computePacketStats(100)).averagePacketRate || 30,
    warnings: await warningsOf(input, track),
  };
}

/** Gives { width, height, container, seconds, rate, warnings }. */
export function probe(file) {
  const input = openVideo(file);
  return read(input).finally(() => input.dispose());
}
