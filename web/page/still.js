// Takes a picture's file to its result's file, with a band of rows on each thread.

import { checkSize } from "./limits.js";
import { onPool, POOL_SIZE } from "./threads.js";

const MODEL_SHARE = 0.9; // The part of the progress bar that the model takes. Encoders report no progress.

/**
 * Gives { blob, format, size, found, warnings, thumbnail }. `report` takes the part done, and the format once
 * it is being written.
 */
export async function enlargeStill({ file, facts }, { settings, output }, signal, report) {
  checkSize(facts, settings.scale);
  const job = { file, facts, settings, output };
  if (facts.frames > 1 && output.format !== "jpeg") return onPool("animate", job, signal, report);

  const { bands, options, encoding, ...about } = await onPool("cut", { ...job, count: POOL_SIZE }, signal);
  const done = bands.map(() => 0);
  const results = await Promise.all(
    bands.map((band, index) =>
      onPool("enlarge", { ...band, settings, options, form: "pixels" }, signal, (part) => {
        done[index] = part / bands.length;
        report(MODEL_SHARE * done.reduce((sum, one) => sum + one));
      }),
    ),
  );
  report(MODEL_SHARE, encoding.format);
  const blob = await onPool("encode", { bands: results, encoding }, signal);
  return { ...about, blob, format: encoding.format, found: options.found };
}
