// Runs the shooter on the play page (the browser demo). main.js calls `ShooterGame.frame` once for each animation
// frame, to pass the player's controls to the client, handle the room's events, and draw the scene or a killcam. The
// client does the networking and the client-side prediction, and the other files of this folder draw the parts of the
// screen. A room is one running game on the server. A scene is everything to draw in one frame, and its `me` is the
// local player. A verdict is the server's hit registration for one pellet.

/** @import { ArenaClient } from "../client/index.js" */
/** @import { ArenaEvent, Body, Killcam, Player, Scene, Vector } from "../client/types.js" */
/** @import { Renderer } from "../common/renderer.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Menu } from "./menu.js" */
/** @import { Judgement, Tally } from "./shots.js" */
import { Camera } from "../common/camera.js";
import { byId, identifierToWords } from "../common/dom.js";
import { add, dot, sub, normalise } from "../common/vector.js";
import { showBanner, promptForChat, showChatNotice, showRoomEvent } from "./feed.js";
import { showHitMarker, showDamageIndicator, showCrosshair, showVitals } from "./hud.js";
import { showJudgement } from "./last-shot.js";
import { showMarkers } from "./markers.js";
import { showScoreCards, showScoreboardTable } from "./scoreboard.js";
import { ShotTracker } from "./shots.js";
import { Stage } from "./stage.js";
import { playerNameElement } from "../common/teams.js";

/** The vertical field of view in radians, normally and when aiming down the sights. */
const FOV = 1.2;
const FOV_IN_SIGHTS = 0.75;
/** The camera's position relative to a dead player's feet. */
const DEAD_EYE_OFFSET = [0, 0.4, 0];
/** The number of directions that are tried as a spawning player's first view, and the length of each trial ray. */
const SPAWN_VIEW_DIRECTIONS = 24;
const SPAWN_VIEW_RANGE_M = 30;

/** The page's side of one connection to a shooter's room. The object lasts across matches and changes of map. */
export class ShooterGame {
  #renderer;
  #controls;
  #menu;
  #rules;
  #stage;
  #shotTracker;
  /** The camera of the latest frame. */
  #camera = new Camera([0, 0, 0], 0, 0);
  /** The weapon that the player has asked for, as an index into the rules' weapons. */
  #selectedWeapon = 0;
  #wasAlive = false;
  /** The way that the spawn point faces, from a `spawnFacing` event until the player is drawn. @type {?number} */
  #spawnYaw = null;
  #isMatchOver = false;
  /** The room's members, by id. @type {Map<number, Player>} */
  #players = new Map();
  /**
   * The killcam that is playing, with the seconds and the number of its frames that have been played.
   * @type {?(Killcam & {time: number, framesShown: number})}
   */
  #killcam = null;
  /** The client's latest scene, which the next shot is fired into. @type {?Scene} */
  scene = null;

  /**
   * @param {ArenaClient} client
   * @param {{renderer: Renderer, controls: Controls, menu: Menu, tally: Tally}} page `tally` counts how often the
   *   server's verdicts agree with the screen.
   */
  constructor(client, { renderer, controls, menu, tally }) {
    this.client = client;
    this.#renderer = renderer;
    this.#controls = controls;
    this.#menu = menu;
    this.#shotTracker = new ShotTracker(client, tally);
    this.#rules = client.rules();
    this.#stage = this.#loadMap();
    for (const id of ["feed", "banner"]) byId(id).replaceChildren();
  }

  /**
   * Sends the controls, advances the client, handles its events, and draws the frame.
   * @param {number} deltaSeconds The time since the last frame.
   */
  frame(deltaSeconds) {
    let aim = this.#applyControls();
    this.client.update();
    const events = this.client.events();
    if (events.length) this.#players = new Map(this.client.players().map((player) => [player.id, player]));
    for (const event of events) this.#handleEvent(event);
    const judgement = this.#shotTracker.pollJudgement();
    if (judgement) this.#showJudgement(judgement);

    const scene = this.client.scene();
    this.scene = scene;
    byId("hud").hidden = !scene;
    if (!scene?.me) return;
    const { me } = scene;
    if (me.health && !this.#wasAlive) {
      aim = { yaw: this.#spawnYaw ?? this.#yawTowardsOpenSpace(me.eye), pitch: 0 };
      Object.assign(this.#controls, aim);
      this.#spawnYaw = null;
    }
    this.#wasAlive = me.health > 0;
    byId("hud").classList.toggle("dead", !me.health);
    if (this.#playKillcam(deltaSeconds)) return;
    // `offset` smooths a reconciliation, `sights` runs from 0 to 1, and `recoil` holds a yaw and a pitch.
    const eye = me.health ? add(me.eye, me.offset) : add(me.position, DEAD_EYE_OFFSET);
    const fov = FOV + (FOV_IN_SIGHTS - FOV) * me.sights;
    this.#controls.sensitivity = fov / FOV;
    const camera = new Camera(eye, aim.yaw + me.recoil[0], aim.pitch + me.recoil[1], fov);
    this.#draw(scene, camera, this.#localId, deltaSeconds);
    showCrosshair(me, this.#camera);
  }

  /** Updates the scores, the health, the ammunition and the hint, which need not change in every frame. */
  refresh() {
    const scoreboard = this.client.scoreboard();
    const me = this.scene?.me;
    showScoreCards(scoreboard, { localId: this.#localId, entities: this.scene?.entities ?? [] });
    byId("scoreboard").hidden = !this.#isMatchOver && !this.#controls.isPressed("Tab");
    if (!byId("scoreboard").hidden) showScoreboardTable(scoreboard, this.#localId);
    if (me) showVitals(me, this.client.carried(), this.#rules);
    byId("hint").replaceChildren(...this.#hintParts());
  }

  /**
   * Handles the keys that act once for each press: weapons, scoreboard, next class, next team and chat.
   * @param {string} code A `KeyboardEvent.code`, or `WheelUp` or `WheelDown`.
   */
  handleKey(code) {
    const carried = this.client.carried().map(({ weapon }) => weapon);
    // The wheel steps through the carried weapons, and a digit picks a slot. Any other key gives NaN, which is no slot.
    const step = { WheelDown: 1, WheelUp: carried.length - 1 }[code];
    const slot = step
      ? (carried.indexOf(this.#selectedWeapon) + step) % carried.length
      : Number(code.replace("Digit", "")) - 1;
    this.#selectedWeapon = carried[slot] ?? this.#selectedWeapon;
    if (code === "Tab") this.refresh();
    if (code === "KeyB") this.#menu.chooseClass(this.#menu.chosenClass + 1);
    if (code === "KeyM")
      this.client.askForTeam(((this.#localTeam ?? 0) + 1) % (this.client.scoreboard().teamScores.length || 1));
    if (code === "Enter" || code === "KeyY") {
      this.#controls.releaseAll();
      promptForChat(code === "Enter" ? "To everyone" : "To your team", (text) => {
        const refusal = this.client.say(text, { toTeam: code === "KeyY" });
        if (refusal) showChatNotice(identifierToWords(refusal));
      });
    }
  }

  get #localId() {
    return this.client.welcome.id;
  }

  /** The local player's team, or `null` if the player has none. */
  get #localTeam() {
    return this.#players.get(this.#localId)?.team ?? null;
  }

  /** Reads the current map's rules and level from the client, and returns a `Stage` that draws the map. */
  #loadMap() {
    this.#rules = this.client.rules();
    this.#menu.showClasses(this.#rules);
    this.#wasAlive = false;
    return new Stage(this.#renderer, this.#rules, this.client.levelTriangles());
  }

  /**
   * Passes the held keys and the aim to the client, and fires if the trigger is down. Returns the yaw and pitch as they
   * are rounded for sending.
   */
  #applyControls() {
    const controls = this.#controls;
    const { scene } = this;
    const carried = this.client.carried().map(({ weapon }) => weapon);
    if (!carried.includes(this.#selectedWeapon)) this.#selectedWeapon = carried[0] ?? 0;
    const aim = this.client.setControls({
      walk: controls.walkDirection(),
      yaw: controls.yaw,
      pitch: controls.pitch,
      jump: controls.isPressed("Space"),
      crouch: controls.isPressed("KeyC"),
      reload: controls.isPressed("KeyR"),
      sprint: controls.isPressed("ShiftLeft", "ShiftRight"),
      dash: controls.isPressed("KeyE"),
      sights: controls.isPressed("Mouse2"),
      weapon: this.#selectedWeapon,
      class: this.#menu.chosenClass,
    });
    const shot = controls.isPressed("Mouse0") && this.client.fire();
    // `fire` returns a string if the weapon cannot fire. A projectile is not tracked, since it hits only later.
    if (scene && typeof shot === "object" && !this.#rules.weapons[shot.weapon].projectile) {
      const canHurtEveryone = this.#localTeam === null || this.#rules.settings.friendly_fire;
      this.#shotTracker.recordShot(
        shot,
        scene,
        (/** @type {Body} */ body) => canHurtEveryone || body.team !== this.#localTeam,
      );
    }
    return aim;
  }

  /**
   * Updates the page for one of the room's events.
   * @param {ArenaEvent} event
   */
  #handleEvent(event) {
    const localId = this.#localId;
    showRoomEvent(event, { localId, rules: this.#rules, players: this.#players });
    if (event.type === "verdict") this.#shotTracker.recordVerdict(event);
    if (event.type === "mapChanged") this.#stage = this.#loadMap();
    if (event.type === "spawnFacing") [this.#spawnYaw, this.#wasAlive] = [event.yaw, false];
    if (event.type === "killcam") this.#killcam = event.killcam && { ...event.killcam, time: 0, framesShown: 0 };
    if (event.type === "matchStarted") this.#menu.linkToRecording({ match: event.matchId, follow: `${localId}` });
    if (event.type === "matchStarted" || event.type === "matchEnded") this.#isMatchOver = event.type === "matchEnded";
    if (event.type !== "damage" && event.type !== "death") return;
    const isKill = event.type === "death";
    if (event.victim !== localId && event.by === localId) {
      showHitMarker(isKill ? "kill" : "hit");
      this.#stage.flashPlayer(event.victim);
    }
    if (event.victim === localId && !isKill) showDamageIndicator(event.from, this.#camera);
    if (event.victim === localId && isKill && event.by !== null && event.by !== localId) {
      showBanner(playerNameElement(this.#players.get(event.by)), " killed you");
      if (this.#rules.settings.killcam_ms) this.client.askForKillcam();
    }
  }

  /**
   * Shows a shot's verdict in the panel. If a limit on lag compensation (a `clamp`) turned a hit on screen into a miss,
   * also draws a brief ghost of the target where the server had it.
   * @param {Judgement} judgement
   */
  #showJudgement(judgement) {
    showJudgement(judgement);
    if (!judgement.verdict.clamp || judgement.verdict.outcome === "hit" || !judgement.wasHitOnScreen) return;
    this.#stage.effects.show(0.6, ({ blended }, progress) => {
      const material = { colour: [1, 0.72, 0.3], glow: 1, rim: -1, alpha: 0.6 * (1 - progress) };
      for (const { a, b, radius } of judgement.judged?.hitboxes ?? []) blended.capsule(a, b, radius, material);
    });
  }

  /**
   * Returns a yaw that looks from `eye` into open space, favouring directions that face the middle of the level.
   * @param {Vector} eye
   */
  #yawTowardsOpenSpace(eye) {
    const inwards = normalise(sub(this.#stage.levelCentre, eye));
    const views = Array.from({ length: SPAWN_VIEW_DIRECTIONS }, (_, step) => {
      const yaw = (step * Math.PI) / (SPAWN_VIEW_DIRECTIONS / 2);
      const { ahead } = new Camera(eye, yaw, 0);
      const hit = this.client.cast(eye, add(eye, ahead, SPAWN_VIEW_RANGE_M));
      const clearMetres = hit?.distance ?? SPAWN_VIEW_RANGE_M;
      return { yaw, score: Math.sqrt(clearMetres) * (1.5 + dot(ahead, inwards)) };
    });
    return views.sort((a, b) => b.score - a.score)[0].yaw;
  }

  /**
   * Draws the killcam's current frame, if a killcam is playing, and returns whether a frame was drawn. A killcam ends
   * when the player respawns, or one second after its last frame.
   * @param {number} deltaSeconds
   */
  #playKillcam(deltaSeconds) {
    const killcam = this.#wasAlive ? null : this.#killcam;
    const due = killcam?.frames.filter(({ time }) => time <= killcam.time) ?? [];
    const frame = due.at(-1);
    this.#killcam = frame && killcam && killcam.time < frame.time + 1 ? killcam : null;
    if (!frame || !killcam) return false;
    // Playback may skip frames, so gather the effects of every frame that has become due.
    const effects = due.slice(killcam.framesShown).flatMap(({ scene }) => scene.effects);
    killcam.time += deltaSeconds;
    killcam.framesShown = due.length;
    const camera = new Camera(frame.eye, frame.yaw, frame.pitch, FOV);
    this.#draw({ ...frame.scene, effects }, camera, killcam.killer, deltaSeconds);
    return true;
  }

  /**
   * Draws the 3D view and the markers over it.
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {number} viewer The id of the player whose view is drawn: the local player or, in a killcam, the killer.
   * @param {number} deltaSeconds
   */
  #draw(scene, camera, viewer, deltaSeconds) {
    this.#camera = camera;
    byId("hud").classList.toggle("killcam", viewer !== this.#localId);
    this.#stage.draw(scene, camera, { viewer, team: this.#players.get(viewer)?.team ?? null, deltaSeconds });
    showMarkers(scene, camera, { viewer, players: this.#players });
  }

  /** Returns the text and elements of the status line below the crosshair. The list is empty if there is no status. */
  #hintParts() {
    const me = this.scene?.me;
    const chosen = this.#menu.chosenClass;
    if (this.#killcam) return ["Killcam: what ", playerNameElement(this.#players.get(this.#killcam.killer)), " saw"];
    if (this.#isMatchOver) return ["The next match starts soon"];
    if (this.scene?.entities.some(({ flag }) => flag?.carrier === this.#localId))
      return ["You have the flag. Take it to your own."];
    if (me && me.class !== chosen) return [`Next life: ${this.#rules.classes[chosen].name}`];
    return me?.health === 0 ? ["Respawning…"] : [];
  }
}
