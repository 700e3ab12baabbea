// Draws the game and passes on the clicks. The rules and the saving are in Rust.
import init, { Idle, importCode } from "./savekeep_idle_web.js";

const SAVING = { saved: "Saved", saving: "Saving…", failed: "Not saved", displaced: "Stopped" };
const NEWS_KEPT = 4;
const $ = (id) => document.getElementById(id);

let game = null;
let stopped = false;

function fail(message) {
  $("failure").hidden = !message;
  if ($("failure").textContent !== message) $("failure").textContent = message;
}

function resume() {
  game?.free();
  game = null;
  stopped = false;
  $("news").replaceChildren();
  try {
    game = new Idle();
  } catch (error) {
    fail(`The saved game could not be opened, and was left as it is: ${error.message}`);
  }
  $("game").hidden = $("export").hidden = !game;
  $("displaced").hidden = true;
  draw();
}

function draw() {
  // A hidden tab rests, and is credited the time when it is shown again.
  if (!game || stopped || document.hidden) return;
  const frame = JSON.parse(game.frame());
  for (const element of document.querySelectorAll("[data-text]")) {
    const text = frame.text[element.dataset.text];
    if (element.textContent !== text) element.textContent = text;
  }
  $("health").value = frame.health;
  $("xp").value = frame.xp;
  $("buy").disabled = !frame.affordable;
  $("slime").style.setProperty("--hue", (93 + 47 * frame.stage) % 360);
  $("saving").textContent = SAVING[frame.saving];
  if (frame.news.length > 0) {
    const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
    const older = [...$("news").children].slice(-NEWS_KEPT);
    $("news").replaceChildren(...older, ...frame.news.map(item));
  }
  fail(frame.failure ?? "");
  stopped = $("game").inert = frame.saving === "displaced";
  $("displaced").hidden = !stopped;
}

function onClick(id, act, report = fail) {
  $(id).addEventListener("click", () => {
    try {
      act();
      draw();
    } catch (error) {
      report(error.message);
    }
  });
}

function shared(message) {
  $("shared").textContent = message;
}

await init().catch((error) => {
  fail(`The game could not be loaded: ${error.message}`);
  throw error;
});

onClick("slime", () => game.click());
onClick("buy", () => game.buy());
onClick("theirs", resume);
onClick("mine", () => {
  game.reclaim();
  resume();
});
onClick("export", () => {
  $("code").value = game.shareCode();
  $("code").select();
  shared("Copy it, and paste it here in another browser, or into: savekeep import idle -");
}, shared);
onClick("import", () => {
  if (!$("code").value.trim()) throw new Error("the box is empty; paste a share code into it.");
  game?.save();
  importCode($("code").value);
  resume();
  shared("Loaded. The game that it replaced stays in the history.");
}, (message) => shared(`Nothing was changed: ${message}`));

resume();
setInterval(draw, 200);
document.addEventListener("visibilitychange", draw);
