// Steps through someone's line: an agent's, the solver's or the person's own.

import { ask, isStalled } from "./api.js";
import { NO_CARDS, bringIntoSight, mark, rescueFocus, runFrom, show } from "./board.js";
import { replaceClock } from "./clock.js";
import { closeDialogs } from "./dialogs.js";
import { byId, setIcon } from "./dom.js";
import { closeHint } from "./hint.js";
import { errorText, toast } from "./notices.js";
import { current, refresh, setAway } from "./session.js";
import { settings } from "./settings.js";
import { sound } from "./sound.js";
import { dealText, endingText, moveText, timeText } from "./words.js";

const BEAT = 800; // milliseconds a move at normal speed

let replay = null;
let timer;

// `line` is what the server needs to find it: { line: "agent", agent }, "solver" or "own".
// `onFrame` is told of each step that is shown.
export async function openReplay(game, line, title, { step = 0, playing = true, onClose, onFrame } = {}) {
  replay?.thinking.abort();
  clearTimeout(timer);
  const thinking = new AbortController();
  const opened = (replay = { request: { game: game.id, ...line }, step, steps: step, playing, onClose, onFrame, thinking });
  closeDialogs();
  closeHint();
  byId("replay-title").textContent = title;
  byId("replay-text").textContent = "Thinking…";
  showBar(true);
  toast();
  await setAway(true);
  if (replay !== opened) return;
  byId("deal-name").textContent = dealText(game);
  byId("rounds").textContent = byId("moves").textContent = "–";
  replaceClock(line.line === "own" ? timeText(game.seconds) : "–");
  if (game.id !== current()?.id) show(NO_CARDS, "none");
  byId("replay-pause").focus();
  // The line is worked out first, unseen, so that closing meanwhile is no help.
  try {
    await ask("replay", { ...opened.request, step, prepare: true }, { signal: thinking.signal });
  } catch (error) {
    return fail(opened, error);
  }
  opened.ready = true;
  await goTo(step, "none");
}

export async function closeReplay() {
  if (!replay) return;
  const { thinking, frame } = replay;
  replay = null;
  thinking.abort();
  clearTimeout(timer);
  mark("moved");
  closeHint();
  showBar(false);
  replaceClock(null);
  rescueFocus();
  setAway(false);
  await frame?.catch(() => {}); // it may yet mark the game as helped, which the page must show
  await refresh();
}

function showBar(replaying) {
  byId("replay-bar").hidden = !replaying;
  byId("play-bar").hidden = replaying;
}

async function fail(asked, error) {
  if (replay !== asked) return;
  await closeReplay();
  toast(errorText(error));
}

async function goTo(step, motion = "slide") {
  const asked = replay;
  if (!asked?.ready) return;
  clearTimeout(timer);
  asked.step = step = Math.max(0, Math.min(step, asked.steps));
  try {
    const frame = await (asked.frame = ask("replay", { ...asked.request, step }));
    if (replay === asked && asked.step === step) showFrame(frame, motion);
  } catch (error) {
    await fail(asked, error);
  }
}

function showFrame({ step, steps, position, move, ending }, motion) {
  replay.steps = steps;
  show(position, motion);
  const moved = move && move.card !== null ? runFrom(move.card) : [];
  mark("moved", moved);
  bringIntoSight(moved.slice(0, 1));
  if (move && motion === "slide" && settings.speed < 4) sound(move.card === null ? "deal" : "move");

  const home = position.foundations.reduce((sum, rank) => sum + rank);
  const parts = [`${step} of ${steps}`, ending ? endingText(ending, home) : move && moveText(move)];
  byId("replay-text").textContent = parts.filter(Boolean).join(" · ");
  byId("rounds").textContent = position.rounds_left;
  byId("moves").textContent = step;
  Object.assign(byId("replay-step"), { max: steps, value: step });
  setPlaying(replay.playing && step < steps);
  replay.onFrame?.(step);
}

function setPlaying(playing) {
  replay.playing = playing;
  setIcon(byId("replay-pause"), playing ? "pause" : "play", playing ? "Pause" : "Play");
  byId("replay-text").ariaLive = playing ? "off" : "polite";
  clearTimeout(timer);
  if (playing) timer = setTimeout(() => goTo(replay.step + 1), BEAT / settings.speed);
}

function stepTo(step) {
  if (isStalled()) return;
  setPlaying(false);
  goTo(step, Math.abs(step - replay.step) > 1 ? "none" : "slide");
}

byId("replay-back").onclick = () => stepTo(replay.step - 1);
byId("replay-next").onclick = () => stepTo(replay.step + 1);
byId("replay-step").oninput = ({ target }) => stepTo(target.valueAsNumber);
byId("replay-pause").onclick = () => {
  setPlaying(!replay.playing);
  if (replay.playing) goTo(replay.step < replay.steps ? replay.step + 1 : 0);
};
byId("replay-close").onclick = async () => {
  const { onClose } = replay;
  await closeReplay();
  byId("open-watch").focus();
  onClose?.();
};
