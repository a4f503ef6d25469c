"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const player = document.querySelector("audio");
const PIXELS_A_SECOND = 56;
const PLAYHEAD = 0.2; // of the width
const RULER = 18; // pixels for the bar numbers

const sound = Uint8Array.from(atob(data.sound), (character) => character.charCodeAt(0));
player.src = URL.createObjectURL(new Blob([sound], { type: "audio/mpeg" }));

// Both rolls share one range of pitches, so that a change of octave shows.
const pitches = new Set([60]);
for (const track of [...data.source, ...data.arrangement]) {
  for (const note of track.notes) pitches.add(note[2]);
}
const lowest = Math.min(...pitches) - 1;
const highest = Math.max(...pitches) + 1;

function colour(track, index) {
  return track.drums ? "#9aa0ab" : `hsl(${(28 + index * 137.5) % 360} 75% 62%)`;
}

function makeRoll(name) {
  const section = document.getElementById(name);
  const canvas = section.querySelector("canvas");
  data[name].forEach((track, index) => {
    const entry = section.querySelector("ul").appendChild(document.createElement("li"));
    entry.textContent = track.name || `Track ${index}`;
    entry.style.setProperty("--colour", colour(track, index));
  });
  canvas.addEventListener("click", (event) => {
    player.currentTime += (event.offsetX - PLAYHEAD * canvas.clientWidth) / PIXELS_A_SECOND;
  });
  return (now) => drawRoll(canvas, data[name], now);
}

function drawRoll(canvas, tracks, now) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const x = (seconds) => PLAYHEAD * width + (seconds - now) * PIXELS_A_SECOND;
  const row = (height - RULER) / (highest - lowest + 1);
  pen.font = "11px system-ui, sans-serif";
  for (const [start, number, mark] of data.bars) {
    if (x(start) < -200 || x(start) > width) continue;
    pen.fillStyle = "#343843";
    pen.fillRect(x(start), 0, 1, height);
    pen.fillStyle = "#aab0bc";
    pen.fillText(`${number || ""}  ${mark}`, x(start) + 4, 13);
  }
  tracks.forEach((track, index) => {
    pen.fillStyle = colour(track, index);
    for (const [start, end, pitch] of track.notes) {
      if (x(start) > width) break;
      if (x(end) < 0) continue;
      pen.globalAlpha = start <= now && now < end ? 1 : 0.62;
      const length = track.drums ? 2 : Math.max(x(end) - x(start) - 1, 2);
      pen.fillRect(x(start), RULER + (highest - pitch) * row, length, Math.max(row, 2));
    }
  });
  pen.globalAlpha = 1;
  pen.fillStyle = "white";
  pen.fillRect(x(now), 0, 1.5, height);
}

const rolls = ["source", "arrangement"].map(makeRoll);
const measures = document.querySelectorAll("#score .measure");
measures.forEach((measure, index) => {
  measure.addEventListener("click", () => (player.currentTime = data.bars[index][0] + 0.001));
});

function draw() {
  const now = player.currentTime;
  for (const roll of rolls) roll(now);
  const current = measures[data.bars.findLastIndex(([start]) => start <= now)];
  const marked = document.querySelector(".playing");
  if (current !== marked) {
    marked?.classList.remove("playing");
    current?.classList.add("playing");
  }
}

let frame;
function follow() {
  cancelAnimationFrame(frame);
  draw();
  if (!player.paused) frame = requestAnimationFrame(follow);
}

for (const event of ["play", "seeking", "timeupdate"]) player.addEventListener(event, follow);
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  if (event.code !== "Space" || event.target === player) return;
  event.preventDefault();
  if (player.paused) player.play();
  else player.pause();
});
draw();
