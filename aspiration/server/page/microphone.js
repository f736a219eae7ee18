"use strict";
// One recording from the microphone.

// The browser's clean-up would alter the very cues that are measured.
const RAW_MICROPHONE = { audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false } };
const BITS_PER_SECOND = 128000;

// Resolves to a file, or to null if `signal` was aborted. `onStart` gets the function that ends the recording.
async function recordMicrophone(longestSeconds, signal, onStart) {
  const stream = await navigator.mediaDevices.getUserMedia(RAW_MICROPHONE);
  try {
    if (signal.aborted) return null; // permission came after she had given up on it
    const recorder = new MediaRecorder(stream, { audioBitsPerSecond: BITS_PER_SECOND }), chunks = [];
    const stop = () => recorder.stop(), timer = setTimeout(stop, 1000 * longestSeconds);
    signal.addEventListener("abort", stop);
    recorder.ondataavailable = ({ data }) => chunks.push(data);
    recorder.start();
    onStart(stop);
    await new Promise(resolve => { recorder.onstop = resolve; });
    clearTimeout(timer);
    return signal.aborted ? null : new File(chunks, "recording");
  } finally {
    stream.getTracks().forEach(track => track.stop());
  }
}
