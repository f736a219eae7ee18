"use strict";
// A reading's audio: decoding, playing and its spectrogram. Only the stretch that is asked for is decoded.

const ADPCM_STEPS = [
  7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80, 88, 97, 107,
  118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544, 598, 658, 724, 796, 876, 963,
  1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894,
  6484, 7132, 7845, 8630, 9493, 10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794,
  32767,
];
const ADPCM_MOVES = [-1, -1, -1, -1, 2, 4, 6, 8];
const ADPCM_HEADER_BYTES = 4;
// A wideband analysis, in which bursts and glottal pulses show.
const WINDOW_S = 0.005, SPECTRUM_ROWS = 128, SPECTRUM_COLUMNS = 640, DYNAMIC_RANGE_DB = 52;

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function fromBase64(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

function decodeBlock(block) {
  let value = (block[0] | block[1] << 8) << 16 >> 16, index = block[2];
  const samples = [value];
  for (const byte of block.subarray(ADPCM_HEADER_BYTES)) {
    for (const code of [byte & 15, byte >> 4]) {
      const change = (2 * (code & 7) + 1) * ADPCM_STEPS[index] >> 3;
      value = clamp(code & 8 ? value - change : value + change, -32768, 32767);
      index = clamp(index + ADPCM_MOVES[code & 7], 0, ADPCM_STEPS.length - 1);
      samples.push(value);
    }
  }
  return samples;
}

class Sound {
  static context;
  static playing;

  // From `sound` in aspiration/report/reading.py.
  constructor({ rate, first, last, emphasis, block_bytes: blockBytes, blocks }) {
    Object.assign(this, { rate, first, emphasis, blockBytes, start: first / rate, end: last / rate });
    this.bytes = fromBase64(blocks);
  }

  // The samples between two times, still pre-emphasised; zeros where there is no audio.
  emphasised(start, end) {
    const from = Math.round(start * this.rate) - this.first, perBlock = 2 * (this.blockBytes - ADPCM_HEADER_BYTES) + 1;
    const samples = new Float32Array(Math.max(1, Math.round((end - start) * this.rate)));
    const blocks = Math.min(this.bytes.length / this.blockBytes, (from + samples.length) / perBlock);
    for (let block = Math.max(0, Math.floor(from / perBlock)); block < blocks; block++) {
      const decoded = decodeBlock(this.bytes.subarray(block * this.blockBytes, (block + 1) * this.blockBytes));
      const at = block * perBlock - from;
      samples.set(decoded.slice(Math.max(0, -at), samples.length - at), Math.max(0, at));
    }
    return samples;
  }

  samples(start, end) {
    const samples = this.emphasised(start, end);
    for (let i = 1; i < samples.length; i++) samples[i] += this.emphasis * samples[i - 1];
    const peak = samples.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
    const fade = 0.005 * this.rate; // a cut would click, and a click sounds like a burst
    return samples.map((value, i) => 0.8 * value / peak * Math.min(1, i / fade, (samples.length - i) / fade));
  }

  play(start = this.start, end = this.end) {
    Sound.stop();
    const context = Sound.context ??= new AudioContext(), samples = this.samples(start, end);
    const buffer = context.createBuffer(1, samples.length, this.rate);
    buffer.copyToChannel(samples, 0);
    Sound.playing = new AudioBufferSourceNode(context, { buffer });
    Sound.playing.connect(context.destination);
    Sound.playing.start();
    return Sound.playing;
  }

  static stop() {
    Sound.playing?.stop();
  }

  // A canvas from 0 Hz to half the sampling rate.
  spectrogram(start, end) {
    const size = Math.round(WINDOW_S * this.rate), samples = this.emphasised(start - WINDOW_S / 2, end + WINDOW_S / 2);
    const levels = new Float32Array(SPECTRUM_ROWS * SPECTRUM_COLUMNS), hop = (samples.length - size) / SPECTRUM_COLUMNS;
    for (let row = 0; row < SPECTRUM_ROWS; row++) {
      const turn = Math.PI * (SPECTRUM_ROWS - row - 0.5) / SPECTRUM_ROWS;
      const [cosines, sines] = [Math.cos, Math.sin].map(wave =>
        Float32Array.from({ length: size }, (_, i) => wave(turn * i) * Math.sin(Math.PI * (i + 0.5) / size) ** 2));
      for (let column = 0; column < SPECTRUM_COLUMNS; column++) {
        let real = 0, imaginary = 0;
        for (let i = 0, at = Math.floor((column + 0.5) * hop); i < size; i++) {
          real += samples[at + i] * cosines[i];
          imaginary += samples[at + i] * sines[i];
        }
        levels[row * SPECTRUM_COLUMNS + column] = 10 * Math.log10(real * real + imaginary * imaginary + 1e-6);
      }
    }
    const loudest = levels.reduce((a, b) => Math.max(a, b)), image = new ImageData(SPECTRUM_COLUMNS, SPECTRUM_ROWS);
    levels.forEach((level, i) => { image.data[4 * i + 3] = 255 * (1 + (level - loudest) / DYNAMIC_RANGE_DB); });
    const canvas = Object.assign(document.createElement("canvas"), { width: SPECTRUM_COLUMNS, height: SPECTRUM_ROWS });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }
}
