class_name TickbackClient
extends TickbackConnection
## The client of a shooter, which connects to a room and provides a scene to draw in each frame.
##
## The client predicts the local player and interpolates the other players. A scene here is plain
## data, a [TickbackScene]. Add a [TickbackRig], a first-person camera, to control the player and a
## [TickbackSpawner] to show the other players. Both nodes find the client automatically. The client
## updates after every [method Node._process], so a call to [method fire] from
## [method Node._process] or from an input handler is judged against the picture that is on screen.

## Emitted when [member rules] and the level have been loaded, on joining and after each change of
## map.
signal map_loaded
## Emitted when the local player fires, before the server has judged the shot.
signal fired(shot: TickbackShot)
## Emitted when the server has judged one pellet of the local player's shot.
signal verdict_received(verdict: TickbackVerdict)
## Emitted for each visual or sound effect in the scene that is shown, which may be a killcam's
## scene.
signal effect_played(effect: TickbackEffect)
## Emitted when a player takes damage. The victim may be the local player.
signal player_damaged(harm: TickbackHarm)
## Emitted when a player dies. The victim may be the local player.
signal player_died(harm: TickbackHarm)
## Emitted when the player [param id] has a new [param score].
signal score_changed(id: int, score: int)
## Emitted when the local player collects a pickup. [param pickup] is an index into
## [member TickbackRules.pickups].
signal picked_up(pickup: int)
## Emitted in capture the flag when something happens to the flag of [param team]. [param player] is
## the id of the player responsible, or -1 if the flag has returned home by itself.
signal flag_changed(deed: FlagDeed, team: int, player: int)
## Emitted in answer to [method ask_for_killcam]. [param killcam] is null if the room has no killcam
## to give.
signal killcam_received(killcam: TickbackKillcam)
## Emitted when the room refuses [method ask_for_team]. [param reason] is text to show to the
## player.
signal team_refused(reason: String)
## Emitted when the local player spawns at a point that faces along [param yaw]. [member controls]
## and any [TickbackRig] have already been turned. A game that keeps its own aim must turn that too.
signal turned_by_spawn(yaw: float)
## Emitted when the room's custom rules send a message. See [method send] for [param tag] and
## [param body].
signal message_received(tag: int, body: PackedByteArray)

## The things that can happen to a flag, as reported by [signal flag_changed].
enum FlagDeed {
	TAKEN,  ## An enemy has picked up the flag.
	DROPPED,  ## The carrier has dropped the flag.
	RETURNED,  ## The flag has gone back to its home position.
	CAPTURED,  ## The carrier has scored with the flag.
}

## The group of followers, which are the nodes that a client drives, such as [TickbackRig]. Each
## node in the group needs a [code]client[/code] property, which the client sets to itself if the
## property is empty. The client calls the node's [code]_tickback_control()[/code] before each
## update, and the node's [code]_tickback_draw()[/code] after each update and when the connection
## closes. Both methods are optional.
const FOLLOWERS: StringName = &"tickback_followers"

const _KILLCAM_PLAYBACK := preload("killcam_playback.gd")

## Whether the server should send effects and projectiles. Turning this off saves bandwidth.
@export var effects: bool = true

## The local player's input. The client reads the controls in each update, and in [method fire].
var controls: TickbackControls = TickbackControls.new()
## The state of the room in this frame. The scene is null until about one round trip after each
## join. Read only.
var scene: TickbackScene
## The room's weapons, classes and other settings, or null when the client is not in a room. Read
## only.
var rules: TickbackRules
## The current frame of the killcam, or null if no killcam is playing. Read only.
var killcam_frame: TickbackKillcamFrame
## The reason why [method fire] last returned null: [code]cooldown[/code], [code]reloading[/code],
## [code]switching[/code], [code]dead_shooter[/code] or [code]not_joined[/code]. Read only.
var fire_refusal: String = ""

# The native library's shooter client, or null if the library is not loaded.
var _arena: RefCounted = _NATIVE.create("Arena")
var _killcam_playback: _KILLCAM_PLAYBACK
# The rules for which `map_loaded` was last emitted.
var _announced_rules: TickbackRules


## Fires the current weapon along the aim in [member controls], and returns the shot. Returns null
## and sets [member fire_refusal] if the weapon is not ready. For automatic fire, call this method
## in every frame.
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


## Returns the scene to draw, which is the killcam's scene while a killcam plays, and otherwise
## [member scene].
func get_shown_scene() -> TickbackScene:
	return killcam_frame.scene if killcam_frame else scene


## Casts a ray from [param from] to [param to] through [member scene], in the way that the server
## judges a shot. Returns the first hit, or null if the ray hits nothing.
func cast(from: Vector3, to: Vector3) -> TickbackHit:
	var record: Variant = _arena.cast(from, to) if rules else null
	return TickbackHit.new(record) if record else null


## Returns the players and entities in [member scene] that touch the sphere with this [param centre]
## and [param radius]. The radius is in metres. Cover (an entity that stops shots and takes no
## damage) is not included.
func overlap(centre: Vector3, radius: float) -> Array[TickbackHit]:
	var hits: Array[TickbackHit] = []
	return TickbackData._append_records(
		hits, TickbackHit, _arena.overlap(centre, radius) if rules else []
	)


## Returns the id of the player at whom [member controls] aims, or -1 if the aim is on no player.
func get_player_under_crosshair() -> int:
	return _arena.under_crosshair(controls.yaw, controls.pitch) if rules else -1


## Returns the hitboxes of the players and entities in [member scene]. The level and its movers
## (lifts and doors) are not included, nor is a player whose [member TickbackBody.is_extrapolated]
## is true.
func get_hitboxes() -> Array[TickbackHitbox]:
	var hitboxes: Array[TickbackHitbox] = []
	return TickbackData._append_records(
		hitboxes, TickbackHitbox, _arena.hitboxes() if rules else []
	)


## Returns the local player's ammunition for [param weapon], an index into
## [member TickbackRules.weapons]. The dictionary has the keys [code]rounds[/code] and
## [code]reserve[/code], as in [TickbackMe], and is empty if the player does not have the weapon.
func get_ammunition(weapon: int) -> Dictionary:
	var record: Variant = _arena.ammunition(weapon) if rules else null
	return record if record else {}


## Returns the current scores of the teams and the players.
func get_scoreboard() -> TickbackScoreboard:
	return TickbackScoreboard.new(_arena.scoreboard() if rules else {})


## Returns the number of times that the server has corrected the local player's predicted state,
## since the last join or reconnection.
func get_corrections() -> int:
	return _arena.corrections() if rules else 0


## Returns the triangles of the server's level. Each triangle has three vertices, in anticlockwise
## order.
func get_level_faces() -> PackedVector3Array:
	return _arena.level_faces() if rules else PackedVector3Array()


## Returns the level as bytes, which a game can cache and pass to [method offer_level] before a
## later join.
func get_level_bytes() -> PackedByteArray:
	return _arena.level_bytes() if rules else PackedByteArray()


## Offers a cached level from [method get_level_bytes] to the next [method join], which skips the
## download if the room uses that level. Up to 32 levels can be offered. Returns [constant FAILED]
## if [param bytes] is not a valid level.
func offer_level(bytes: PackedByteArray) -> Error:
	return _report_if_error(_connection.offer_level(bytes) if _connection else _NATIVE.MISSING)


## Asks the room to move the local player to [param team]. The room's config needs
## [code]change_teams[/code]. Either [signal player_changed_team] or [signal team_refused] follows.
func ask_for_team(team: int) -> void:
	if rules:
		_arena.ask_for_team(team)


## Asks the room for a replay of the local player's death, which arrives in
## [signal killcam_received]. Call this method within 10 s of the death. The room's config needs
## [code]killcam_ms[/code].
func ask_for_killcam() -> void:
	if rules:
		_arena.ask_for_killcam()


## Makes the rig, the spawner and the movers show [param killcam] until the killcam ends or the
## player respawns. Pass null to stop a killcam. [signal killcam_received] can be connected directly
## to this method.
func play_killcam(killcam: TickbackKillcam) -> void:
	_killcam_playback = _KILLCAM_PLAYBACK.new(killcam) if killcam else null


## Sends a message to the room's custom rules, which are written in Rust. [param tag] identifies the
## type of message, and must be from 64 to 255. The rules decode [param body] in the format of
## Rust's postcard crate, in which a [code]u8[/code] or a [code]bool[/code] takes one byte and an
## [code]f32[/code] takes four. Returns [constant FAILED] and logs an error if the message cannot be
## sent.
func send(tag: int, body: PackedByteArray = PackedByteArray()) -> Error:
	return _send(tag, body, false)


## Sends a message as [method send] does, together with the player's aim and the scene on screen.
## Use this method for an ability that needs the same lag compensation as a shot. [param body] can
## hold up to 128 bytes.
func send_aimed(tag: int, body: PackedByteArray = PackedByteArray()) -> Error:
	return _send(tag, body, true)


# Sends a custom message. The controls are passed first, so that an aimed message has the newest
# aim.
func _send(tag: int, body: PackedByteArray, is_aimed: bool) -> Error:
	if not _arena:
		return _report_if_error(_NATIVE.MISSING)
	_arena.set_controls(controls)
	return _report_if_error(_arena.send(tag, body, is_aimed))


# Logs `problem` and returns FAILED, or returns OK if `problem` is empty.
func _report_if_error(problem: String) -> Error:
	if problem:
		push_error("%s: %s" % [name, problem])
	return FAILED if problem else OK


# Opens the native shooter client. Returns an error message, or an empty string on success.
func _open_native_client(settings: Dictionary) -> String:
	_arena.connection = _connection
	return _connection.open_arena(settings)


# Reads the room's details after a join or a change of map. Loads the room's rules as well, unless
# the rules of the current map are already loaded.
func _read_room() -> void:
	super()
	if not rules:
		rules = TickbackRules.new(_arena.room())


# Lets the followers set the controls, and passes the controls to the native client.
func _before_update() -> void:
	_call_followers(&"_tickback_control")
	_arena.set_controls(controls)
	_arena.set_effects(effects)


# Reads the new scene, emits this frame's signals, and has the followers draw the scene.
func _after_update() -> void:
	var record: Variant = _arena.scene()
	scene = TickbackScene.new(record) if record and rules else null
	var new_effects: Array[TickbackEffect] = _advance_killcam_and_get_effects()
	# Emit the events before drawing, because an event may say that this scene is of a new map.
	_emit_map_loaded_if_new()
	_emit_pending_events(_arena)
	_call_followers(&"_tickback_draw")
	for effect: TickbackEffect in new_effects:
		if rules:
			effect_played.emit(effect)


# Emits `map_loaded` once for each new set of rules.
func _emit_map_loaded_if_new() -> void:
	if rules and rules != _announced_rules:
		_announced_rules = rules
		map_loaded.emit()


# Updates `killcam_frame`, and stops the killcam if the killcam has ended or the player is alive.
# Returns this frame's effects, which are the killcam's effects while a killcam plays.
func _advance_killcam_and_get_effects() -> Array[TickbackEffect]:
	var new_effects: Array[TickbackEffect] = []
	var is_dead: bool = scene and scene.me and scene.me.health == 0
	killcam_frame = (
		_killcam_playback.advance(new_effects) if _killcam_playback and is_dead else null
	)
	if killcam_frame:
		return new_effects
	_killcam_playback = null
	return scene.effects if scene else new_effects


# Closes the connection, clears the scene and the rules, and has the followers draw once more so
# that they can remove their nodes.
func _close() -> void:
	var was_open: bool = status != Status.CLOSED
	super()
	scene = null
	rules = null
	killcam_frame = null
	_killcam_playback = null
	if was_open:
		_call_followers(&"_tickback_draw")


# Calls `method` on each node in the FOLLOWERS group that belongs to this client. A follower with no
# client is assigned to this client first.
func _call_followers(method: StringName) -> void:
	if not is_inside_tree():
		return
	for follower: Variant in get_tree().get_nodes_in_group(FOLLOWERS):
		if not is_instance_valid(follower):
			continue
		if not is_instance_valid(follower.client):
			follower.client = self
		if follower.client == self and follower.has_method(method):
			follower.call(method)


# Emits the signal for a shooter's `event`, and passes any other event to the base class.
func _emit_event(event: Dictionary) -> void:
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
		"spawn_facing":
			controls.yaw = event["yaw"]
			controls.pitch = 0.0
			_call_followers(&"_tickback_take_aim")
			turned_by_spawn.emit(event["yaw"])
		"team_refused":
			team_refused.emit(event["reason"])
		"message":
			message_received.emit(event["tag"], event["body"])
		"map_changed":
			rules = null
			_killcam_playback = null
			killcam_frame = null
			_read_room()
			_emit_map_loaded_if_new()
		_:
			super(event)
