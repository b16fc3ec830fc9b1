class_name TickbackClient
extends TickbackConnection
## A shooter's connection to a room. It predicts the local player, and gives a scene to draw.
##
## Add a [TickbackRig] to play and a [TickbackSpawner] to see the others. They find the client by
## themselves. It updates after every [method Node._process], so a call of [method fire] from there
## or from an input handler is judged against the picture on screen.

## [member rules] and the level are new: on joining, and on each change of map.
signal map_loaded
## The local player has fired.
signal fired(shot: TickbackShot)
## The server has ruled on one of the local player's pellets.
signal verdict_received(verdict: TickbackVerdict)
## Something to show or to sound has happened in the scene that is shown.
signal effect_played(effect: TickbackEffect)
## A player, who may be the local one, has been hurt.
signal player_damaged(harm: TickbackHarm)
## A player, who may be the local one, has died.
signal player_died(harm: TickbackHarm)
## A player has a new score.
signal score_changed(id: int, score: int)
## The local player has taken this one of [member TickbackRules.pickups].
signal picked_up(pickup: int)
## In capture the flag, [param player] has done something with the flag of [param team]. It is -1
## for a flag that has gone home by itself.
signal flag_changed(deed: FlagDeed, team: int, player: int)
## The answer to [method ask_for_killcam]. It is null if the room has none to give.
signal killcam_received(killcam: TickbackKillcam)
## The room has refused [method ask_for_team].
signal team_refused(reason: String)
## The room's own rules have sent a message.
signal message_received(tag: int, body: PackedByteArray)

enum FlagDeed { TAKEN, DROPPED, RETURNED, CAPTURED }

## A node in this group is given the client in its property [code]client[/code], unless it has one.
## Its [code]_tickback_control()[/code], if any, is called before each update. Its
## [code]_tickback_draw()[/code] is called after each update, and as the client closes.
const FOLLOWERS: StringName = &"tickback_followers"

const _PLAYBACK := preload("playback.gd")

## Whether the server sends effects and projectiles. Without them it sends less.
@export var effects: bool = true

## What the player holds. It is read in each update, and by [method fire].
var controls: TickbackControls = TickbackControls.new()
## The room as it now is. It is null until about a round trip after each join. Read only.
var scene: TickbackScene
## The room's weapons, classes and the like, or null in no room. Read only.
var rules: TickbackRules
## The frame of the killcam that is playing, or null. Read only.
var killcam_frame: TickbackKillcamFrame
## Why [method fire] last gave null: [code]cooldown[/code], [code]reloading[/code],
## [code]switching[/code], [code]dead_shooter[/code] or [code]not_joined[/code]. Read only.
var fire_refusal: String = ""

var _arena: RefCounted = _NATIVE.create("Arena")
var _playback: _PLAYBACK
var _announced_rules: TickbackRules


## Fires along the aim in [member controls]. It gives null if the weapon is not ready, so call it in
## every frame for an automatic one.
func fire() -> TickbackShot:
	var outcome: Variant = "not_joined"
	if rules:
		_arena.set_controls(controls)
		outcome = _arena.fire()
	if outcome is String:
		fire_refusal = outcome
		return null
	var shot: TickbackShot = TickbackShot.new(outcome)
	fired.emit(shot)
	return shot


## The scene to draw: a killcam's while one plays, and otherwise [member scene].
func get_shown_scene() -> TickbackScene:
	return killcam_frame.scene if killcam_frame else scene


## The first thing between two points in [member scene], as the server would judge it, or null.
func cast(from: Vector3, to: Vector3) -> TickbackHit:
	var record: Variant = _arena.cast(from, to) if rules else null
	return TickbackHit.new(record) if record else null


## The players, props and entities that touch a sphere in [member scene].
func overlap(centre: Vector3, radius: float) -> Array[TickbackHit]:
	var hits: Array[TickbackHit] = []
	return TickbackData._fill(hits, TickbackHit, _arena.overlap(centre, radius) if rules else [])


## The id of the player that the aim in [member controls] is on, or -1.
func get_player_under_crosshair() -> int:
	return _arena.under_crosshair(controls.yaw, controls.pitch) if rules else -1


## All that a shot can meet in [member scene], but the level and its movers.
func get_hitboxes() -> Array[TickbackHitbox]:
	var hitboxes: Array[TickbackHitbox] = []
	return TickbackData._fill(hitboxes, TickbackHitbox, _arena.hitboxes() if rules else [])


## The [code]rounds[/code] and [code]reserve[/code] of one of the local player's weapons, as in
## [TickbackMe]. It is empty for a weapon that the player lacks.
func get_ammunition(weapon: int) -> Dictionary:
	var record: Variant = _arena.ammunition(weapon) if rules else null
	return record if record else {}


## The scores as they now are.
func get_scoreboard() -> TickbackScoreboard:
	return TickbackScoreboard.new(_arena.scoreboard() if rules else {})


## How often the server has had the local player elsewhere than predicted.
func get_corrections() -> int:
	return _arena.corrections() if rules else 0


## The triangles of the level that the server has, three corners each, anticlockwise.
func get_level_faces() -> PackedVector3Array:
	return _arena.level_faces() if rules else PackedVector3Array()


## The level, to save and give to [method offer_level] next time.
func get_level_bytes() -> PackedByteArray:
	return _arena.level_bytes() if rules else PackedByteArray()


## Spares the next [method join] the download, if the room has this level. Up to 32 can be offered.
func offer_level(bytes: PackedByteArray) -> Error:
	return _complain(_connection.offer_level(bytes) if _connection else _NATIVE.MISSING)


## In a room with [code]change_teams[/code]. [signal player_changed_team] or [signal team_refused]
## follows.
func ask_for_team(team: int) -> void:
	if rules:
		_arena.ask_for_team(team)


## In a room with [code]killcam_ms[/code], within 10 s of being killed.
func ask_for_killcam() -> void:
	if rules:
		_arena.ask_for_killcam()


## Has the rig, the spawner and the movers show a killcam, until it ends or the player respawns.
## Null stops it. [signal killcam_received] can be connected straight to this.
func play_killcam(killcam: TickbackKillcam) -> void:
	_playback = _PLAYBACK.new(killcam) if killcam else null


## Sends the room's own rules a message, with a tag from 64 to 255. They read [param body] as
## postcard, in which a [code]u8[/code] or a [code]bool[/code] is one byte and an [code]f32[/code]
## is four.
func send(tag: int, body: PackedByteArray = PackedByteArray()) -> Error:
	return _send(tag, body, false)


## As [method send], for an ability that is judged like a shot: up to 128 bytes, with the aim and
## the scene on screen.
func send_aimed(tag: int, body: PackedByteArray = PackedByteArray()) -> Error:
	return _send(tag, body, true)


func _send(tag: int, body: PackedByteArray, is_aimed: bool) -> Error:
	if not _arena:
		return _complain(_NATIVE.MISSING)
	_arena.set_controls(controls)
	return _complain(_arena.send(tag, body, is_aimed))


func _complain(problem: String) -> Error:
	if problem:
		push_error("%s: %s" % [name, problem])
	return FAILED if problem else OK


func _open_half(settings: Dictionary) -> String:
	_arena.connection = _connection
	return _connection.open_arena(settings)


func _read_room() -> void:
	super()
	if not rules:
		rules = TickbackRules.new(_arena.room())


func _before_update() -> void:
	_call_followers(&"_tickback_control")
	_arena.set_controls(controls)
	_arena.set_effects(effects)


func _after_update() -> void:
	var record: Variant = _arena.scene()
	scene = TickbackScene.new(record) if record and rules else null
	var new_effects: Array[TickbackEffect] = _play()
	# The events come first, since one of them may say that this scene is of another map.
	_announce_map()
	_emit_events(_arena)
	_call_followers(&"_tickback_draw")
	for effect: TickbackEffect in new_effects:
		if rules:
			effect_played.emit(effect)


func _announce_map() -> void:
	if rules and rules != _announced_rules:
		_announced_rules = rules
		map_loaded.emit()


func _play() -> Array[TickbackEffect]:
	var new_effects: Array[TickbackEffect] = []
	var is_dead: bool = scene and scene.me and scene.me.health == 0
	killcam_frame = _playback.advance(new_effects) if _playback and is_dead else null
	if killcam_frame:
		return new_effects
	_playback = null
	return scene.effects if scene else new_effects


func _close() -> void:
	var was_open: bool = status != Status.CLOSED
	super()
	scene = null
	rules = null
	killcam_frame = null
	_playback = null
	if was_open:
		_call_followers(&"_tickback_draw")


func _call_followers(method: StringName) -> void:
	for follower: Variant in get_tree().get_nodes_in_group(FOLLOWERS) if is_inside_tree() else []:
		if not is_instance_valid(follower):
			continue
		if not is_instance_valid(follower.client):
			follower.client = self
		if follower.client == self and follower.has_method(method):
			follower.call(method)


func _emit(event: Dictionary) -> void:
	match event["type"]:
		"verdict":
			verdict_received.emit(TickbackVerdict.new(event["verdict"]))
		"damage":
			player_damaged.emit(TickbackHarm.new(event["harm"]))
		"death":
			player_died.emit(TickbackHarm.new(event["harm"]))
		"score":
			score_changed.emit(event["id"], event["score"])
		"picked_up":
			picked_up.emit(event["pickup"])
		"flag":
			flag_changed.emit(event["deed"], event["team"], event["player"])
		"killcam":
			killcam_received.emit(
				TickbackKillcam.new(event["killcam"]) if event["killcam"] else null
			)
		"team_refused":
			team_refused.emit(event["reason"])
		"message":
			message_received.emit(event["tag"], event["body"])
		"map_changed":
			rules = null
			_playback = null
			killcam_frame = null
			_read_room()
			_announce_map()
		_:
			super(event)
