class_name TickbackRollback
extends TickbackConnection
## Rollback for a game of your own, in a room with [code]mode = "relay"[/code].
##
## It shows the local input at once, guesses the others', and simulates again when a guess was
## wrong. The [member game] has these methods, and changes its state nowhere else:
## [codeblock]
## func _rollback_start(match_seed: int, players: int) -> void:  # Makes frame 0.
## func _rollback_advance(inputs: PackedInt64Array) -> void:  # By seat. An empty one's is -1.
## func _rollback_save() -> Variant:  # The whole state, with no Object in it.
## func _rollback_load(state: Variant) -> void:  # Takes back what was saved.
## func _rollback_scores() -> PackedInt32Array:  # Optional. By seat, and empty until the end.
## [/codeblock]
## Set [member input] in each frame, and draw the game at [signal updated]. The game must give the
## same state from the same inputs on every machine: try it with a [TickbackSyncTest].

## The game is at frame 0. After a reconnection it starts again, and catches up.
signal started
## No rollback can change this frame. It comes once for each, in order: play sounds here.
## [param state] is what the game saved after it.
signal confirmed(frame: int, state: Variant)
## This client's state is not that of the player [param other], from [param frame] on. The server
## cannot tell which is wrong, or mend either.
signal desynced(frame: int, other: int)

const _GAME_DRIVER := preload("game_driver.gd")

## What is simulated.
@export var game: Node

## What the local player holds, as a number from 0, such as a bit for each button. It is read once
## a tick. 0 must mean that nothing is held.
var input: int = 0:
	set(value):
		if value < 0:
			push_error("%s: an input must be 0 or more, and not %d" % [name, value])
		input = maxi(value, 0)
## The local player's place among the inputs, or -1 while it only watches. Read only.
var seat: int = -1
## The [code]game[/code] table of the room's config, from [signal joined] on. Read only.
var settings: Dictionary = {}

var _relay: RefCounted = _NATIVE.create("Relay")
var _tapped: int = 0
var _tapped_frame: int = 0


## Adds bits to [member input] for the next tick alone, so that a short press is never missed.
func tap(bits: int) -> void:
	_tapped |= maxi(bits, 0)


## The newest frame that has been simulated.
func get_frame() -> int:
	return _relay.frame() if _relay else 0


## Rollbacks, stalls and the like so far.
func get_stats() -> TickbackRollbackStats:
	return TickbackRollbackStats.new(_relay.stats() if _relay else {})


func _open_half(join_settings: Dictionary) -> String:
	var problem: String = _GAME_DRIVER.check(game)
	_relay.connection = _connection
	seat = -1
	return problem if problem else _connection.open_relay(join_settings)


func _read_room() -> void:
	super()
	var table: Variant = _relay.settings()
	settings = table if table is Dictionary else {}


func _before_update() -> void:
	_relay.set_input(input | _tapped)


func _after_update() -> void:
	var request: Variant = _relay.next_request()
	while request:
		if not is_instance_valid(game):
			_close()
			_report_closed("settings", "the game was freed during the match")
			return
		_GAME_DRIVER.carry_out(request, game, _relay)
		_announce(request)
		request = _relay.next_request()
	if get_frame() != _tapped_frame:
		_tapped_frame = get_frame()
		_tapped = 0
	_emit_events(_relay)


func _announce(request: Dictionary) -> void:
	match request["type"]:
		"start":
			seat = request["seat"]
			started.emit()
		"confirmed":
			confirmed.emit(request["frame"], bytes_to_var(request["state"]))
		"desync":
			if desynced.get_connections().is_empty():
				push_error("%s: states differ from frame %d on" % [name, request["frame"]])
			desynced.emit(request["frame"], request["other"])
