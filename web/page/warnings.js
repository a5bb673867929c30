// What a user should know about a picture's file, and a browser's decoder does not tell.

import { dataOf, SCAN, text, viewOf } from "./parts.js";

const [HUFFMAN_TABLES, PROGRESSIVE, END] = [0xc4, 0xc2, 0xd9];
const MANY_ZEROS = 512;

/** Whether zero bits end a block in every AC table. A flat area is then coded as zeros. */
function zerosEndBlocks(parts) {
  for (let { data } of parts.filter(({ name }) => name === HUFFMAN_TABLES)) {
    for (
      ;
      data.length > 17;
      data = data.subarray(data.subarray(1, 17).reduce((sum, count) => sum + count, 17))
    ) {
      if (data[0] >> 4 && data[17]) return false;
    }
  }
  return true;
}

/** Reads a JPEG's scans for their end marker, and for the zeros that a broken download or disk leaves. */
function readScans(parts) {
  const [scans, isProgressive] = [parts.at(-1).bytes, Boolean(dataOf(parts, PROGRESSIVE))];
  let [mayBeZeros, zeros, hasHole] = [zerosEndBlocks(parts), 0, false];
  for (let at = 0; at < scans.length; at++) {
    zeros = scans[at] ? 0 : zeros + 1;
    hasHole ||= zeros === MANY_ZEROS && !mayBeZeros;
    if (scans[at] !== 0xff) continue;
    if (scans[at + 1] === END) return { hasHole, isWhole: true };
    // A progressive scan that begins at coefficient 0 has only DC values, which can all be zero.
    if (scans[at + 1] === SCAN && isProgressive) mayBeZeros = !scans[at + 5 + 2 * scans[at + 4]];
  }
  return { hasHole, isWhole: false };
}

export function isCutOff(kind, parts) {
  if (kind === "jpeg") return parts.at(-1)?.name !== SCAN || !readScans(parts).isWhole;
  if (kind === "png") return !dataOf(parts, "IEND");
  const last = parts.at(-1);
  return !last || last.data.length < viewOf(last.bytes).getUint32(4, true);
}

export function warningsOf(kind, parts) {
  const warnings = [];
  if (isCutOff(kind, parts)) warnings.push("The file ends early, so part of the picture may be missing.");
  if (kind === "png" && parts[0].data[8] === 16) warnings.push("Its 16 bits are saved as 8.");
  if (kind !== "jpeg") return warnings;
  if (readScans(parts).hasHole) {
    warnings.push(
      "The file may be damaged: a stretch of it is only zeros. Check the result, or copy the file again.",
    );
  }
  const header = parts.map(({ name, data }) => (name === SCAN ? "" : text(data))).join();
  if (/hdrgm:|iso:ts:21496/.test(header)) warnings.push("Its HDR gain map is left out.");
  if (/(MotionPhoto|MicroVideo)(="|>)1/.test(header)) warnings.push("Its motion clip is left out.");
  return warnings;
}
