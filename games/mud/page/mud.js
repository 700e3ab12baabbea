// The page knows nothing of the world until the server's State, and moves nobody until the
// server says so. Text from the server only ever goes into text nodes.

const KEYS = { ArrowUp: "north", ArrowDown: "south", ArrowLeft: "west", ArrowRight: "east" };
const COMPASS = new Set(Object.values(KEYS));
const BADGE_WIDTH = 70; // pixels that a name needs on the map
const NEWS_KEPT = 12;
const UNKNOWN_TOKEN = 4001;

const $ = (id) => document.getElementById(id);
const buttons = document.querySelectorAll("[data-direction]");

let socket = null; // set while we are in the world
let me = null;
let rooms = new Map();
let players = new Map();
let unanswered = 0;
let drawing = false;

// Tokens are kept by name, so two tabs can be two players. A tab remembers its own name across a
// reload. Where the browser allows no storage, both last as long as the page.
const [tokens, tab] = ["localStorage", "sessionStorage"].map((kind) => {
  try {
    return window[kind] ?? {};
  } catch {
    return {};
  }
});

function connect(name, attempt = 0) {
  const key = `mud-token:${name}`;
  const url = new URL("api/mud_ws", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  url.search = new URLSearchParams({ name, token: tokens[key] ?? "" });
  $("enter").disabled = true;

  const opened = new WebSocket(url);
  opened.onmessage = ({ data }) => {
    const [[kind, body]] = Object.entries(JSON.parse(data));
    if (kind === "State") [socket, attempt] = [opened, 0];
    if (socket) handlers[kind]?.(body); // a refusal to join comes again as the reason for closing
    drawSoon();
    if (kind === "State") {
      tokens[key] = body.token;
      tokens["mud-name"] = tab["mud-name"] = name;
    }
  };
  opened.onclose = ({ code, reason }) => {
    socket = null;
    if (code === UNKNOWN_TOKEN) {
      delete tokens[key];
      tell("The server no longer knew you, so you start afresh.");
      connect(name);
    } else if (code >= 4000 || me === null) {
      askName(reason || "The server is out of reach, or full.");
    } else {
      document.body.classList.add("offline");
      $("status").textContent = "Reconnecting…";
      const delay = Math.min(250 * 2 ** attempt, 5000) * (0.5 + Math.random() / 2);
      setTimeout(connect, delay, name, attempt + 1);
    }
  };
}

function askName(refusal) {
  me = null;
  delete tab["mud-name"];
  showGame(false);
  $("news").replaceChildren();
  $("status").textContent = "";
  $("refusal").textContent = refusal;
  $("enter").disabled = false;
  $("name").focus();
}

function showGame(shown) {
  document.body.classList.remove("offline");
  $("game").hidden = !shown;
  $("join").hidden = shown;
}

const handlers = {
  State(state) {
    me = state.your_id;
    rooms = new Map(state.rooms.map((room) => [room.id, room]));
    players = new Map(state.players.map((player) => [player.id, player]));
    unanswered = 0;
    showGame(true);
    buildMap();
    follow();
  },
  PlayerJoined(player) {
    players.set(player.id, player);
    tell(who(player), ` arrived at ${rooms.get(player.room).name}.`);
  },
  PlayerMoved(player) {
    players.set(player.id, player);
    tell(who(player), ` went to ${rooms.get(player.room).name}.`);
    if (player.id === me) {
      answered();
      follow();
    }
  },
  PlayerLeft({ id }) {
    if (id === me) return; // the socket is about to close
    tell(who(players.get(id)), " left.");
    players.delete(id);
  },
  Error({ message }) {
    answered();
    tell(message);
  },
};

function answered() {
  unanswered = Math.max(unanswered - 1, 0);
}

function move(direction) {
  if (!socket) return;
  unanswered += 1;
  socket.send(JSON.stringify({ Move: { direction } }));
}

const myRoom = () => rooms.get(players.get(me).room);
const wayTo = (room) => Object.keys(myRoom().exits).find((way) => myRoom().exits[way] === room.id);
const who = (player) => (player.id === me ? "You" : element("bdi", player.name));
const follow = () => myRoom().card.scrollIntoView({ block: "nearest", inline: "nearest" });

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function tell(...parts) {
  const line = element("li", "");
  line.append(...parts);
  $("news").prepend(line);
  $("news").children[NEWS_KEPT]?.remove();
}

function buildMap() {
  const all = [...rooms.values()];
  const columns = Math.max(...all.map((room) => room.x)) + 1;
  const rows = Math.max(...all.map((room) => room.y)) + 1;
  $("map").style.setProperty("--columns", columns);
  $("map").style.setProperty("--rows", rows);

  const svg = (tag) => document.createElementNS($("pictures").namespaceURI, tag);
  const roads = Object.assign(svg("svg"), { id: "roads" });
  $("map").replaceChildren(roads);
  for (const room of all) {
    room.card = $("room-card").content.firstElementChild.cloneNode(true);
    room.card.dataset.room = room.id;
    room.card.style.gridArea = `${room.y + 1} / ${room.x + 1}`;
    room.card.querySelector("use").setAttribute("href", `#${room.picture}`);
    room.card.querySelector("h4").textContent = room.name;
    room.card.onclick = () => wayTo(room) && move(wayTo(room));
    $("map").append(room.card);

    for (const [way, id] of Object.entries(room.exits)) {
      const road = roads.appendChild(svg("line"));
      road.classList.toggle("passage", !COMPASS.has(way));
      [room, rooms.get(id)].forEach(({ x, y }, end) => {
        road.setAttribute(`x${end + 1}`, `${(100 * (x + 0.5)) / columns}%`);
        road.setAttribute(`y${end + 1}`, `${(100 * (y + 0.5)) / rows}%`);
      });
    }
  }
}

// A busy town sends more news than there are frames.
function drawSoon() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    if (socket) draw();
  });
}

function badge(player) {
  const item = element("li", player.name, player.id === me ? "player you" : "player");
  item.title = player.name;
  item.style.setProperty("--hue", 80 + ((player.id * 107) % 280)); // never the lamp's yellow
  return item;
}

function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader says it again
}

function draw() {
  const here = myRoom();
  const meFirst = [...players.values()].sort((a, b) => (b.id === me) - (a.id === me));
  const crowds = Map.groupBy(meFirst, (player) => player.room);
  const fit = Math.max(Math.floor(here.card.clientWidth / BADGE_WIDTH), 2);
  for (const room of rooms.values()) {
    const crowd = crowds.get(room.id) ?? [];
    const shown = crowd.slice(0, crowd.length > fit ? fit - 1 : fit);
    const list = room.card.querySelector("ul");
    list.replaceChildren(...shown.map(badge));
    if (shown.length < crowd.length) {
      list.append(element("li", `+${crowd.length - shown.length}`, "more"));
    }
    room.card.classList.toggle("current", room === here);
    room.card.classList.toggle("near", wayTo(room) !== undefined);
  }
  setText("room", here.name);
  setText("description", here.description);
  setText("status", players.size === 1 ? "Only you online" : `${players.size} players online`);
  $("here").replaceChildren(...crowds.get(here.id).map(badge));
  for (const button of buttons) button.disabled = !(button.dataset.direction in here.exits);
}

for (const button of buttons) button.onclick = () => move(button.dataset.direction);

addEventListener("resize", drawSoon);

addEventListener("keydown", (event) => {
  const direction = KEYS[event.key];
  if (!direction || !socket || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // A held key neither runs ahead of the server nor keeps walking into a wall.
  if (!event.repeat || (unanswered === 0 && direction in myRoom().exits)) move(direction);
});

$("join").onsubmit = (event) => {
  event.preventDefault();
  connect($("name").value.trim());
};

$("name").value = tab["mud-name"] ?? tokens["mud-name"] ?? "";
if (tab["mud-name"]) connect(tab["mud-name"]);
