// Says where the work stands: a file's line and warnings, the bar under the picture, and the progress over
// it.

import { reveal, say, setText, ui } from "./dom.js";
import { FORMATS } from "./formats.js";
import { mayPass } from "./problems.js";
import { bytesText, foundText, sizeText, timeText, verb } from "./words.js";

const resultText = ({ size, format, blob }) =>
  `${sizeText(size)} ${FORMATS[format].label}, ${bytesText(blob.size)}`;

function jobText({ job, queue }) {
  if (job.writing) return `Writing the ${FORMATS[job.writing].label}…`;
  return `${verb(queue.choices.settings.scale)}… ${Math.floor(100 * job.progress)}%`;
}

/** A file's state in a few words, or its error. */
export function lineOf(item) {
  const { facts, result } = item;
  return {
    reading: () => "Reading…",
    waiting: () => "Waiting…",
    working: () => jobText(item),
    stopped: () => "Cancelled",
    failed: () => item.failure.message,
    ready: () => `Video, ${timeText(facts.seconds)}, ready to save`,
    done: () =>
      `${result.isSaved ? "Saved" : "Done"}: ${FORMATS[result.format].label}, ${bytesText(result.blob.size)}`,
  }[item.state]();
}

export function warningsOf({ facts, result, state, queue }) {
  const warnings = [...(facts?.warnings ?? []), ...(state === "done" ? result.warnings : [])];
  if (facts?.frames > 1 && queue.choices.output.format === "jpeg") {
    warnings.push("JPEG holds only the first frame. Choose another format to keep the animation.");
  }
  return warnings;
}

function statusOf(item, shown) {
  const { state, facts, result, isVideo } = item;
  const earlier = result && !isVideo ? `The earlier result is kept: ${resultText(result)}.` : "";
  if (state === "failed") return earlier;
  if (state === "stopped") return `Cancelled. ${earlier}`;
  if (state === "reading") return lineOf(item);
  const before = shown.size ?? facts;
  const frames = facts.frames > 1 && result?.format !== "jpeg" ? `, ${facts.frames} frames` : "";
  if (state !== "done") return growthText(before, item.queue.choices.settings.scale);
  return `${sizeText(before)} to ${resultText(result)}${frames}${result.isSaved ? ". Saved." : ""}`;
}

function growthText({ width, height }, scale) {
  const before = sizeText({ width, height });
  return scale === 1 ? before : `${before} to ${sizeText({ width: width * scale, height: height * scale })}`;
}

/**
 * Fills the bar for a file, or with null for the camera. `shown` is the Preview or the Film that is on the
 * screen, with its `size`, what it `found`, and any `problem`.
 */
export function showStatus(item, shown, queue) {
  const { settings } = queue.choices;
  const name = item?.path ?? "Camera";
  const status = item
    ? statusOf(item, shown)
    : shown.size
      ? growthText(shown.size, settings.scale)
      : "Starting…";
  const error = item?.state === "failed" ? item.failure.message : (shown.problem ?? "");
  const warnings = item ? warningsOf(item) : [];
  const isNews = ui.name.textContent + ui.error.textContent !== name + error;
  if (error && isNews) say(`${name}: ${error}`, true);
  else if ((isNews || ui.status.textContent !== status) && !item?.isPending)
    say(`${name}: ${[status, ...warnings].join(" ")}`);
  setText(ui.name, name);
  setText(ui.status, status);
  setText(ui.found, error ? "" : foundText(shown.found, settings));
  setText(ui.error, error);
  if (ui.warnings.textContent !== warnings.join("")) {
    ui.warnings.replaceChildren(
      ...warnings.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
    );
  }
  reveal(ui.retry, mayPass(error) || queue.items.some(({ state }) => state === "stopped"));
  setText(ui.retry, mayPass(error) ? "Try again" : "Resume");
}

export function showWork({ running, items, choices }) {
  const count = items.filter(({ isPending }) => isPending).length;
  reveal(ui.work, count);
  if (!count) return;
  const { job } = running ?? {};
  const seconds = job ? (performance.now() - job.began) / 1000 : 0;
  const isTimed = running?.isVideo && seconds > 3 && job.progress > 0;
  const parts = [
    job ? jobText(running) : `${verb(choices.settings.scale)}…`,
    isTimed && `about ${timeText(Math.ceil(seconds / job.progress - seconds))} left`,
    count > 1 && `${count} files to do`,
  ];
  setText(ui.workText, parts.filter(Boolean).join(" · "));
  ui.progress.value = job?.progress ?? 0;
}
