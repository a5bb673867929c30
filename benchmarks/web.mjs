// The Node half of web.py. It reads the name of a call on each line, makes the call, and prints its CPU seconds.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { load } from "../web/src/picosr.js";

const [folder, peers, ...size] = process.argv.slice(2);
const [width, height] = size.map(Number);
const photo = (kind) => ({ data: readFileSync(join(folder, kind)), width, height });

async function picosr(name, kind) {
  const [model, image] = [await load(name, 2), photo(kind)];
  return () => model.upscale(image);
}

async function cnn(file) {
  const ort = createRequire(resolve(peers, "package.json"))("onnxruntime-web");
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(readFileSync(join(folder, file)));
  const { data } = photo("clean");
  const green = Float32Array.from({ length: width * height }, (_, i) => data[4 * i + 1] / 255);
  return () => session.run({ plane: new ort.Tensor(green, [1, 1, height, width]) });
}

const calls = new Map();
for await (const name of createInterface(process.stdin)) {
  if (!calls.has(name)) calls.set(name, await (name.endsWith(".onnx") ? cnn : picosr)(...name.split(" ")));
  const before = process.cpuUsage();
  await calls.get(name)();
  const { user, system } = process.cpuUsage(before);
  console.log((user + system) / 1e6);
}
