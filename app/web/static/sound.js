// Sounds made on the spot: filtered noise for cards, and soft tones.

import { settings } from "./settings.js";

let audio;

function fade(source, volume, delay, length, ...filters) {
  const start = audio.currentTime + delay;
  const gain = new GainNode(audio, { gain: 0 });
  gain.gain.setValueAtTime(volume, start);
  gain.gain.exponentialRampToValueAtTime(0.001, start + length);
  [...filters, gain, audio.destination].reduce((from, to) => from.connect(to), source);
  source.start(start);
  source.stop(start + length);
}

function flick(delay = 0, frequency = 1800) {
  const buffer = audio.createBuffer(1, audio.sampleRate / 10, audio.sampleRate);
  buffer.copyToChannel(Float32Array.from({ length: buffer.length }, () => 2 * Math.random() - 1), 0);
  const filter = new BiquadFilterNode(audio, { type: "bandpass", frequency });
  fade(new AudioBufferSourceNode(audio, { buffer }), 0.4, delay, 0.09, filter);
}

function tone(frequency, delay = 0, length = 0.25) {
  fade(new OscillatorNode(audio, { type: "triangle", frequency }), 0.1, delay, length);
}

const SOUNDS = {
  move: () => flick(),
  home: () => (flick(), tone(880)),
  deal: () => [0, 1, 2, 3, 4].forEach((beat) => flick(0.05 * beat, 2400)),
  refuse: () => tone(160, 0, 0.18),
  win: () => [523, 659, 784, 1047].forEach((pitch, beat) => tone(pitch, 0.13 * beat, 0.6)),
};

export function sound(name) {
  if (!settings.sound || navigator.userActivation?.hasBeenActive === false) return;
  audio ??= new AudioContext();
  audio.resume();
  SOUNDS[name]();
}
