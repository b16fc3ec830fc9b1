class_name TickbackRollback
extends TickbackConnection
## Runs your own game with rollback netcode, in a room with [code]mode = "relay"[/code].
##
## In a relay room, the server passes inputs between the clients, and only the clients simulate the
## game. The node applies the local player's input at once and predicts the other players' inputs.
## When a prediction turns out to be wrong, the node loads an earlier state and simulates the frames
## again. Each player has a seat, which is an index into the inputs and the scores. The
## [member game] must have these methods, and must not change its state anywhere else:
## [codeblock]
## # Sets up the state of frame 0.
## func _rollback_start(match_seed: int, players: int) -> void:
## # Simulates one frame, with one input for each seat. An empty seat's input is -1.
## func _rollback_advance(inputs: PackedInt64Array) -> void:
## # Returns the whole state, which must not contain an Object.
## func _rollback_save() -> Variant:
## # Restores a state that _rollback_save() returned.
## func _rollback_load(state: Variant) -> void:
## # Optional. Returns each seat's score once the match is over, and until then an empty array.
## func _rollback_scores() -> PackedInt32Array:
## [/codeblock]
## Set [member input] in each frame, and draw the game on [signal updated]. The game must be
## deterministic, so that the same inputs give the same state on every machine. Test the game's
## determinism with a [TickbackSyncTest].

## Emitted when the game has been set to frame 0. After a reconnection, the game starts again and
## catches up.
signal started
## Emitted once for each frame, in order, when no rollback can change that [param frame] any more.
## Play sounds in response to this signal. [param state] is the state that the game saved after the
## frame.
signal confirmed(frame: int, state: Variant)
## Emitted when this client's state differs from the state of the player [param other], starting at
## [param frame]. The server cannot tell which client is wrong, and cannot repair either state.
signal desynced(frame: int, other: int)

const _GAME_DRIVER := preload("game_driver.gd")

## The node that holds the game's state and has the rollback methods.
@export var game: Node

## The local player's input, as a non-negative integer, such as one bit for each button. The input
## is read once per tick. 0 must mean that nothing is held.
var input: int = 0:
	set(value):
		if value < 0:
			push_error("%s: an input must be 0 or more, and not %d" % [name, value])
		input = maxi(value, 0)
## The index of the local player's input in the inputs that the game receives, or -1 while this
## client is only watching. Read only.
var seat: int = -1
## The [code]game[/code] table of the room's config, available from [signal joined] onwards. Read
## only.
var settings: Dictionary = {}

# The native library's rollback session, or null if the library is not loaded.
var _relay: RefCounted = _NATIVE.create("Relay")
# The bits from tap(), which are cleared when the game moves on from `_last_seen_frame`.
var _tapped_bits: int = 0
var _last_seen_frame: int = 0


## Adds [param bits] to [member input] for the next tick only, so that a very short press is not
## missed.
func tap(bits: int) -> void:
	_tapped_bits |= maxi(bits, 0)


## Returns the number of the newest simulated frame, which may not be confirmed yet.
func get_frame() -> int:
	return _relay.frame() if _relay else 0


## Returns the counts of rollbacks, stalls and desyncs since the client joined. A stall is a tick in
## which the game could not advance.
func get_stats() -> TickbackRollbackStats:
	return TickbackRollbackStats.new(_relay.stats() if _relay else {})


# Checks the game and opens the native rollback client. Returns an error message, or an empty string
# on success.
func _open_native_client(join_settings: Dictionary) -> String:
	var problem: String = _GAME_DRIVER.check(game)
	_relay.connection = _connection
	seat = -1
	return problem if problem else _connection.open_relay(join_settings)


# Reads the game's settings as well as the room's details.
func _read_room() -> void:
	super()
	var table: Variant = _relay.settings()
	settings = table if table is Dictionary else {}


# Passes the held input and any tapped bits to the native library.
func _before_update() -> void:
	_relay.set_input(input | _tapped_bits)


# Carries out the library's requests to start, advance, save and load the game, and then emits the
# room's events.
func _after_update() -> void:
	var request: Variant = _relay.next_request()
	while request:
		if not is_instance_valid(game):
			_close()
			_report_closed("settings", "the game was freed during the match")
			return
		_GAME_DRIVER.carry_out(request, game, _relay)
		_emit_request_signal(request)
		request = _relay.next_request()
	if get_frame() != _last_seen_frame:
		_last_seen_frame = get_frame()
		_tapped_bits = 0
	_emit_pending_events(_relay)


# Emits the signal that matches `request`, if that type of request has a signal.
func _emit_request_signal(request: Dictionary) -> void:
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
