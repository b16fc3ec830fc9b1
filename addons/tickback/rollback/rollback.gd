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
## # The second parameter is optional.
## func _rollback_advance(inputs: PackedInt64Array, step: TickbackRollbackStep) -> void:
## # Returns the whole state, which must not contain an Object.
## func _rollback_save() -> Variant:
## # Restores a state that _rollback_save() returned.
## func _rollback_load(state: Variant) -> void:
## # Optional. Returns each seat's score once the match is over, and until then an empty array.
## func _rollback_scores() -> PackedInt32Array:
## # Optional. Returns the input to assume for a remote seat whose newest known input is `last`.
## func _rollback_predict(seat: int, last: int) -> int:
## [/codeblock]
## Set [member input] in each frame, and draw the game on [signal updated]. The game must be
## deterministic, so that the same inputs give the same state on every machine. Test the game's
## determinism with a [TickbackSyncTest].

## Emitted when the game has been set to frame 0. A client that joins during a match then catches
## up. A client that has only reconnected carries on from its own state.
signal started
## Emitted once for each frame, in order, when no rollback can change that [param frame] any more.
## [param state] is the state that the game saved after the frame.
signal confirmed(frame: int, state: Variant)
## Emitted once for each effect that the game emits, as soon as a predicted frame emits it. Play
## sounds in response to this signal.
signal effect_played(effect: TickbackRollbackEffect)
## Emitted when a rollback shows that a played [param effect] did not happen.
signal effect_cancelled(effect: TickbackRollbackEffect)
## Emitted when this client's state differs from the state of the player [param other], starting at
## [param frame]. The server cannot tell which client is wrong, and cannot repair either state.
signal desynced(frame: int, other: int)
## Emitted soon after a match's first [signal desynced], when the other player's state has arrived.
signal desync_explained(desync: TickbackDesync)

## The [member input_delay] that uses the room's setting.
const ROOM_DELAY: int = -1
## The [member input_delay] that follows the connection, up to the room's
## [code]max_auto_delay[/code].
const AUTO_DELAY: int = -2
const _MAX_LOCAL_PLAYERS: int = 8
const _GAME_DRIVER := preload("game_driver.gd")

## The node that holds the game's state and has the rollback methods.
@export var game: Node
## How many players share this client. The room's [code]max_local_players[/code] must allow that
## many. Give their inputs to [method set_local_input].
@export_range(1, 8) var local_players: int = 1
## The number of frames between a press and its effect, from 0 to 15, or [constant ROOM_DELAY] or
## [constant AUTO_DELAY]. Each frame makes this client's rollbacks one frame shorter. The delay can
## change during a match.
@export_range(-2, 15) var input_delay: int = ROOM_DELAY

## The local player's input, as a non-negative integer, such as one bit for each button. The input
## is read once per tick. 0 must mean that nothing is held.
var input: int:
	get:
		return _held_inputs[0]
	set(value):
		set_local_input(0, value)
## The index of the local player's input in the inputs that the game receives, or -1 while this
## client is only watching. Read only.
var seat: int = -1
## The seat of each local player, from [signal started] onwards. The first is [member seat]. Read
## only.
var seats: PackedInt32Array = []
## The [code]game[/code] table of the room's config, available from [signal joined] onwards. Read
## only.
var settings: Dictionary = {}

# The native library's rollback session, or null if the library is not loaded.
var _relay: RefCounted = _NATIVE.create("Relay")
var _driver: _GAME_DRIVER = _GAME_DRIVER.new(_relay)
var _held_inputs: PackedInt64Array = _neutral_inputs()
# Each local player's bits from tap(), which are cleared when the game moves on from
# `_last_seen_frame`.
var _tapped_bits: PackedInt64Array = _neutral_inputs()
var _last_seen_frame: int = 0


## Adds [param bits] to [member input] for the next tick only, so that a very short press is not
## missed. With several local players, [param index] is the player's position in [member seats].
func tap(bits: int, index: int = 0) -> void:
	if _check_local_index(index):
		_tapped_bits[index] |= maxi(bits, 0)


## Sets the input of one of several local players, as [member input] does for the first.
## [param index] is the player's position in [member seats].
func set_local_input(index: int, value: int) -> void:
	if value < 0:
		push_error("%s: an input must be 0 or more, and not %d" % [name, value])
	if _check_local_index(index):
		_held_inputs[index] = maxi(value, 0)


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
	seats = []
	join_settings["local_players"] = local_players
	return problem if problem else _connection.open_relay(join_settings)


# Reads the game's settings as well as the room's details.
func _read_room() -> void:
	super()
	var table: Variant = _relay.settings()
	settings = table if table is Dictionary else {}


# Passes the input delay, the held inputs and any tapped bits to the native library.
func _before_update() -> void:
	_relay.set_input_delay(input_delay)
	for index: int in clampi(seats.size(), 1, _MAX_LOCAL_PLAYERS):
		_relay.set_input(index, _held_inputs[index] | _tapped_bits[index])


# Carries out the library's requests to start, advance, save and load the game, and then emits the
# room's events.
func _after_update() -> void:
	var request: Variant = _relay.next_request()
	while request:
		if not is_instance_valid(game):
			_close()
			_report_closed("settings", "the game was freed during the match")
			return
		_driver.carry_out(request, game)
		_emit_request_signal(request)
		request = _relay.next_request()
	if get_frame() != _last_seen_frame:
		_last_seen_frame = get_frame()
		_tapped_bits.fill(0)
	_emit_pending_events(_relay)


# Emits the signal that matches `request`, if that type of request has a signal.
func _emit_request_signal(request: Dictionary) -> void:
	match request["type"]:
		"start":
			seats = PackedInt32Array(request["seats"])
			seat = seats[0] if seats else -1
		"cancel_effect":
			effect_cancelled.emit(TickbackRollbackEffect.new(request["effect"]))
		"desync":
			if desynced.get_connections().is_empty():
				push_error("%s: states differ from frame %d on" % [name, request["frame"]])
			desynced.emit(request["frame"], request["other"])
	_GAME_DRIVER.emit_signal_for(request, self)


# Returns whether `index` can be the position of a local player, and reports an error if not.
func _check_local_index(index: int) -> bool:
	var is_valid: bool = index >= 0 and index < _MAX_LOCAL_PLAYERS
	if not is_valid:
		push_error("%s: a local player's index must be from 0 to 7, and not %d" % [name, index])
	return is_valid


# Returns a neutral input for each possible local player.
static func _neutral_inputs() -> PackedInt64Array:
	var inputs: PackedInt64Array = []
	inputs.resize(_MAX_LOCAL_PLAYERS)
	return inputs
