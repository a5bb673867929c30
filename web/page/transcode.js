// Takes a video's file to its result's file. WebCodecs decodes and encodes, and Mediabunny reads and writes
// containers.

import * as media from "../vendor/mediabunny.js";
import { shownSize } from "./canvas.js";
import { FORMATS } from "./formats.js";
import { checkSize } from "./limits.js";
import { codecName, nameOfCodec, openVideo } from "./probe.js";
import { Problem } from "./problems.js";
import { spool } from "./spool.js";
import { onPool, POOL_SIZE, Thread } from "./threads.js";
import { BT709 } from "./yuv.js";

// The codecs are in the order of how widely they play in that container.
const CONTAINERS = {
  mp4: [media.Mp4OutputFormat, ["avc", "hevc", "vp9", "av1"]],
  mov: [media.MovOutputFormat, ["avc", "hevc"]],
  mkv: [media.MkvOutputFormat, ["avc", "hevc", "vp9", "av1"]],
  webm: [media.WebMOutputFormat, ["vp9", "av1", "vp8"]],
};
const LEVELS = { small: 0.5, high: 0.75, best: 1 };
const CHUNK_BYTES = 1 << 22;

/** Players take small video that states no matrix for BT.601, and Mediabunny would take it for BT.709. */
async function isUnstated601(track) {
  return !(await track.getDecoderConfig()).colorSpace?.matrix && (await track.getCodedHeight()) < 720;
}

/** Firefox states no matrix in a VP9 key frame, and FFmpeg's players then pass over the container's. */
function stateVp9Matrix({ type, data }) {
  const [COLOUR_BYTE, VP9_BT709] = [4, 2];
  if (type === "key") data[COLOUR_BYTE] = (VP9_BT709 << 5) | (data[COLOUR_BYTE] & 31);
}

/**
 * Yields { planes, found, timestamp, duration } in order, while the threads work on the frames that come
 * next.
 */
async function* enlargedFrames(track, start, settings, signal) {
  const [follower, ahead, is601] = [new Thread(), [], await isUnstated601(track)];
  async function enlarge(sample) {
    const { timestamp, duration, rotation, flip } = sample;
    const frame = sample.toVideoFrame();
    sample.close();
    const job = { frame, turn: { rotation, flip }, is601, settings };
    const { pixels, options } = await follower.call("follow", job, signal);
    const planes = await onPool("enlarge", { pixels, settings, options, form: "i420" }, signal);
    return { planes, found: options.found, timestamp, duration };
  }
  try {
    for await (const sample of new media.VideoSampleSink(track).samples(start)) {
      ahead.push(enlarge(sample));
      ahead.at(-1).catch(() => {}); // A failure is thrown when its frame's turn comes.
      if (ahead.length > POOL_SIZE) yield await ahead.shift();
    }
    while (ahead.length) yield await ahead.shift();
  } finally {
    Promise.allSettled(ahead).then(() => follower.end());
  }
}

/** A small frame is denser with detail than Mediabunny's bit rates allow for, so its level is raised. */
function qualityFor({ width, height }, level) {
  return new media.Quality(LEVELS[level] + 0.08 * Math.max(0, Math.log((1920 * 1080) / (width * height))));
}

/** Adds the video track, with the first codec that the browser can write at that size. */
async function addPictures(out, format, size, level, warnings) {
  const quality = qualityFor(size, level);
  const [, codecs] = CONTAINERS[format];
  const codec = await media.getFirstEncodableVideoCodec(codecs, { ...size, quality });
  if (!codec) {
    const what = `${FORMATS[format].label} video of ${size.width}×${size.height}`;
    throw new Problem(`This browser cannot write ${what}. Choose a smaller size or another format.`);
  }
  if (codec !== codecs[0]) {
    const [used, refused] = [codec, codecs[0]].map(nameOfCodec);
    const cause = `This browser cannot write ${refused} of ${size.width}×${size.height}`;
    warnings.push(`It is in ${used}, which fewer players open. ${cause}.`);
  }
  const onEncodedPacket = codec === "vp9" ? stateVp9Matrix : undefined;
  const source = new media.VideoSampleSource({
    codec,
    quality,
    sizeChangeBehavior: "contain",
    onEncodedPacket,
  });
  out.addVideoTrack(source);
  return source;
}

/** Adds the sound tracks, which are copied if the container holds their codec, and otherwise converted. */
async function addSound(input, out, start, warnings) {
  // Sound often begins just before time 0, which Matroska cannot hold. To keep that would convert the track.
  const copy = { boundaryPolicy: out.format.negativeTimestampSupport === "full" ? "expand" : "shrink" };
  const options = { input, output: out, video: { discard: true }, trim: { start }, copy };
  const sound = await media.Conversion.init({ ...options, composable: true, showWarnings: false });
  for (const { track } of sound.discardedTracks.filter(({ track }) => track.isAudioTrack())) {
    const name = await codecName(track);
    if (!sound.utilizedTracks.length && (await track.getCodec())) {
      throw new Problem(
        `This format cannot hold its ${name} sound, and the browser cannot convert that. Choose MKV.`,
      );
    }
    warnings.push(`Its ${name} sound track is left out.`);
  }
  return sound;
}

/** Whether the container promises more than the frames that were read, from `start` until `reached`. */
async function endsEarly(input, track, start, reached) {
  const promised = (await input.getDurationFromMetadata()) - start; // Some files count a late start twice.
  return reached < (await track.computeDuration()) - 0.5 || (await input.computeDuration()) < promised - 1;
}

async function write(input, out, format, { facts }, { settings, output }, signal, report) {
  const [track, warnings] = [await input.getPrimaryVideoTrack(), []];
  const size = { width: facts.width * settings.scale, height: facts.height * settings.scale };
  const [start, { num, den }] = [
    Math.max(0, await input.getFirstTimestamp()),
    await track.getPixelAspectRatio(),
  ];
  const aspect = (await track.getRotation()) % 180 ? den / num : num / den;
  const pictures = await addPictures(out, format, size, output.videoQuality, warnings);
  const sound = await addSound(input, out, start, warnings);
  if (output.keepsDetails) {
    // Raw tags mean something only in their own container.
    const { raw, ...tags } = await input.getMetadataTags();
    out.setMetadataTags(format === facts.container ? { ...tags, raw } : tags);
  }
  await out.start();

  let [reached, first] = [start, null];
  for await (const { planes, found, timestamp, duration } of enlargedFrames(track, start, settings, signal)) {
    const [shown, from] = [shownSize(planes, aspect), Math.max(start, timestamp)];
    reached = timestamp + duration;
    const sample = new media.VideoSample(planes.data, {
      format: "I420",
      colorSpace: BT709,
      timestamp: from - start,
      duration: Math.max(0, reached - from),
      codedWidth: planes.width,
      codedHeight: planes.height,
      displayWidth: shown.width,
      displayHeight: shown.height,
    });
    await pictures.add(sample).finally(() => sample.close());
    // The muxer would hold one track in memory until the other came.
    await sound.execute({ until: reached - start });
    signal.throwIfAborted();
    first ??= found;
    report(Math.min(1, (reached - start) / facts.seconds));
  }
  if (!first) throw new Problem("None of its frames can be read. Download or copy it again.");
  pictures.close();
  await sound.execute();
  if (await endsEarly(input, track, start, reached))
    warnings.push("The file is cut off, so the result ends early too.");
  await out.finalize();
  return { format, size, found: first, warnings };
}

/** Gives { blob, format, size, found, warnings }. `report` takes the part that is done. */
export async function enlargeVideo(item, choices, signal, report) {
  if (!globalThis.VideoEncoder) throw new Problem("This browser cannot write video. Use a newer one.");
  checkSize(item.facts, choices.settings.scale);
  const { videoFormat } = choices.output;
  const [format, { stream, file }] = [videoFormat === "same" ? item.facts.container : videoFormat, spool()];
  const target = new media.StreamTarget(stream, { chunked: true, chunkSize: CHUNK_BYTES });
  const [input, out] = [
    openVideo(item.file),
    new media.Output({ format: new CONTAINERS[format][0](), target }),
  ];
  try {
    const about = await write(input, out, format, item, choices, signal, report);
    const blob = await file;
    return { ...about, blob: blob.slice(0, blob.size, out.format.mimeType) };
  } catch (error) {
    await out.cancel().catch(() => {});
    throw error;
  } finally {
    input.dispose();
  }
}
