// A shooter's frame: controls in, and a picture out.

/** @import { ArenaClient } from "../client/index.js" */
/** @import { ArenaEvent, Body, Killcam, Player, Scene } from "../client/types.js" */
/** @import { Renderer } from "../common/renderer.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Menu } from "./menu.js" */
/** @import { Judgement, newTally } from "./shots.js" */
import { Camera } from "../common/camera.js";
import { byId, words } from "../common/dom.js";
import { add, dot, sub, unit } from "../common/vector.js";
import { announce, askForLine, note, report } from "./feed.js";
import { markHit, markHurt, showCrosshair, showVitals } from "./hud.js";
import { showJudgement } from "./judged.js";
import { showMarkers } from "./markers.js";
import { showScores, showTable } from "./scoreboard.js";
import { Shots } from "./shots.js";
import { Stage } from "./stage.js";
import { nameOf } from "../common/teams.js";

/** From the bottom of the screen to its top, in radians. */
const [VIEW, VIEW_IN_SIGHTS] = [1.2, 0.75];

export class Match {
  #renderer;
  #controls;
  #menu;
  #rules;
  #stage;
  #shots;
  #camera = new Camera([0, 0, 0], 0, 0);
  #weapon = 0;
  #wasAlive = false;
  #isOver = false;
  /** @type {Map<number, Player>} */
  #players = new Map();
  /** @type {?(Killcam & {time: number, shown: number})} */
  #killcam = null;
  /** The one on screen. @type {?Scene} */
  scene = null;

  /**
   * @param {ArenaClient} client
   * @param {{renderer: Renderer, controls: Controls, menu: Menu, tally: ReturnType<typeof newTally>}} page
   */
  constructor(client, { renderer, controls, menu, tally }) {
    this.client = client;
    this.#renderer = renderer;
    this.#controls = controls;
    this.#menu = menu;
    this.#shots = new Shots(client, tally);
    this.#rules = client.rules();
    this.#stage = this.#openMap();
    for (const id of ["feed", "banner"]) byId(id).replaceChildren();
  }

  /** @param {number} seconds Since the last frame. */
  frame(seconds) {
    const aim = this.#steer();
    this.client.update();
    const events = this.client.events();
    if (events.length) this.#players = new Map(this.client.players().map((player) => [player.id, player]));
    for (const event of events) this.#take(event);
    const judgement = this.#shots.next();
    if (judgement) this.#explain(judgement);

    const scene = (this.scene = this.client.scene());
    byId("hud").hidden = !scene;
    if (!scene?.me) return;
    const { me } = scene;
    if (me.health && !this.#wasAlive) this.#beginLife(scene);
    this.#wasAlive = me.health > 0;
    byId("hud").classList.toggle("dead", !me.health);
    if (this.#playKillcam(seconds)) return;
    const eye = me.health ? add(me.eye, me.offset) : add(me.position, [0, 0.4, 0]);
    const view = VIEW + (VIEW_IN_SIGHTS - VIEW) * me.sights;
    this.#controls.sensitivity = view / VIEW;
    this.#draw(scene, new Camera(eye, aim.yaw + me.recoil[0], aim.pitch + me.recoil[1], view), this.#id, seconds);
    showCrosshair(me, this.#camera);
  }

  /** What need not change in every frame. */
  refresh() {
    const [scoreboard, me] = [this.client.scoreboard(), this.scene?.me];
    showScores(scoreboard, { me: this.#id, entities: this.scene?.entities ?? [] });
    byId("scoreboard").hidden = !this.#isOver && !this.#controls.has("Tab");
    if (!byId("scoreboard").hidden) showTable(scoreboard, this.#id);
    if (me) showVitals(me, this.client.carried(), this.#rules);
    byId("hint").replaceChildren(...this.#hint());
  }

  /** @param {string} code */
  press(code) {
    const carried = this.client.carried().map(({ weapon }) => weapon);
    const step = { WheelDown: 1, WheelUp: carried.length - 1 }[code];
    const slot = step ? (carried.indexOf(this.#weapon) + step) % carried.length : Number(code.replace("Digit", "")) - 1;
    this.#weapon = carried[slot] ?? this.#weapon;
    if (code === "Tab") this.refresh();
    if (code === "KeyB") this.#menu.chooseClass(this.#menu.chosenClass + 1);
    if (code === "KeyM")
      this.client.askForTeam(((this.#team ?? 0) + 1) % (this.client.scoreboard().teamScores.length || 1));
    if (code === "Enter" || code === "KeyY") {
      this.#controls.letGo();
      askForLine(code === "Enter" ? "To everyone" : "To your team", (text) => {
        const refusal = this.client.say(text, { toTeam: code === "KeyY" });
        if (refusal) note(words(refusal));
      });
    }
  }

  get #id() {
    return this.client.welcome.id;
  }

  get #team() {
    return this.#players.get(this.#id)?.team ?? null;
  }

  #openMap() {
    this.#rules = this.client.rules();
    this.#menu.offerClasses(this.#rules);
    this.#wasAlive = false;
    return new Stage(this.#renderer, this.#rules, this.client.levelTriangles());
  }

  #steer() {
    const [controls, scene] = [this.#controls, this.scene];
    const carried = this.client.carried().map(({ weapon }) => weapon);
    if (!carried.includes(this.#weapon)) this.#weapon = carried[0] ?? 0;
    const aim = this.client.setControls({
      walk: controls.walk(),
      yaw: controls.yaw,
      pitch: controls.pitch,
      jump: controls.has("Space"),
      crouch: controls.has("KeyC"),
      reload: controls.has("KeyR"),
      sprint: controls.has("ShiftLeft", "ShiftRight"),
      dash: controls.has("KeyE"),
      sights: controls.has("Mouse2"),
      weapon: this.#weapon,
      class: this.#menu.chosenClass,
    });
    const shot = controls.has("Mouse0") && this.client.fire();
    if (scene && typeof shot === "object" && !this.#rules.weapons[shot.weapon].projectile) {
      const isFair = this.#team === null || this.#rules.settings.friendly_fire;
      this.#shots.fired(shot, scene, (/** @type {Body} */ body) => isFair || body.team !== this.#team);
    }
    return aim;
  }

  /** @param {ArenaEvent} event */
  #take(event) {
    const me = this.#id;
    report(event, { me, rules: this.#rules, players: this.#players });
    if (event.type === "verdict") this.#shots.judged(event);
    if (event.type === "mapChanged") this.#stage = this.#openMap();
    if (event.type === "killcam") this.#killcam = event.killcam && { ...event.killcam, time: 0, shown: 0 };
    if (event.type === "matchStarted") this.#menu.offerRecording({ match: event.matchId, follow: `${me}` });
    if (event.type === "matchStarted" || event.type === "matchEnded") this.#isOver = event.type === "matchEnded";
    if (event.type !== "damage" && event.type !== "death") return;
    const isKill = event.type === "death";
    if (event.victim !== me && event.by === me) {
      markHit(isKill ? "kill" : "hit");
      this.#stage.flash(event.victim);
    }
    if (event.victim === me && !isKill) markHurt(event.from, this.#camera);
    if (event.victim === me && isKill && event.by !== null && event.by !== me) {
      announce(nameOf(this.#players.get(event.by)), " killed you");
      if (this.#rules.settings.killcam_ms) this.client.askForKillcam();
    }
  }

  /** @param {Judgement} judgement */
  #explain(judgement) {
    showJudgement(judgement);
    if (!judgement.verdict.clamp || judgement.verdict.outcome === "hit" || !judgement.seemedAHit) return;
    // A hit that was denied leaves a ghost where the server had its target.
    this.#stage.effects.show(0.6, ({ blended }, share) => {
      const look = { colour: [1, 0.72, 0.3], glow: 1, rim: -1, alpha: 0.6 * (1 - share) };
      for (const { a, b, radius } of judgement.judged?.hitboxes ?? []) blended.capsule(a, b, radius, look);
    });
  }

  /**
   * Turns the player to the longest view that is towards the middle of the level.
   * @param {Scene} scene
   */
  #beginLife({ me }) {
    if (!me) return;
    const inwards = unit(sub(this.#stage.middle, me.eye));
    const views = Array.from({ length: 24 }, (_, step) => {
      const [yaw, reach] = [(step * Math.PI) / 12, 30];
      const { ahead } = new Camera(me.eye, yaw, 0);
      const room = this.client.cast(me.eye, add(me.eye, ahead, reach))?.distance ?? reach;
      return { yaw, worth: Math.sqrt(room) * (1.5 + dot(ahead, inwards)) };
    });
    Object.assign(this.#controls, { yaw: views.sort((a, b) => b.worth - a.worth)[0].yaw, pitch: 0 });
  }

  /** @param {number} seconds */
  #playKillcam(seconds) {
    const killcam = this.#wasAlive ? null : this.#killcam;
    const due = killcam?.frames.filter(({ time }) => time <= killcam.time) ?? [];
    const frame = due.at(-1);
    this.#killcam = frame && killcam && killcam.time < frame.time + 1 ? killcam : null;
    if (!frame || !killcam) return false;
    const effects = due.slice(killcam.shown).flatMap(({ scene }) => scene.effects);
    Object.assign(killcam, { time: killcam.time + seconds, shown: due.length });
    this.#draw(
      { ...frame.scene, effects },
      new Camera(frame.eye, frame.yaw, frame.pitch, VIEW),
      killcam.killer,
      seconds,
    );
    return true;
  }

  /**
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {number} viewer
   * @param {number} seconds
   */
  #draw(scene, camera, viewer, seconds) {
    this.#camera = camera;
    byId("hud").classList.toggle("killcam", viewer !== this.#id);
    this.#stage.draw(scene, camera, { viewer, team: this.#players.get(viewer)?.team ?? null, seconds });
    showMarkers(scene, camera, { viewer, players: this.#players });
  }

  #hint() {
    const [me, chosen] = [this.scene?.me, this.#menu.chosenClass];
    if (this.#killcam) return ["Killcam: what ", nameOf(this.#players.get(this.#killcam.killer)), " saw"];
    if (this.#isOver) return ["The next match starts soon"];
    if (this.scene?.entities.some(({ flag }) => flag?.carrier === this.#id))
      return ["You have the flag. Take it to your own."];
    if (me && me.class !== chosen) return [`Next life: ${this.#rules.classes[chosen].name}`];
    return me?.health === 0 ? ["Respawning…"] : [];
  }
}
