extends RefCounted
## Calls a game's rollback methods on behalf of the native library.
##
## The library runs the rollback algorithm, and issues requests to start, advance, save or load the
## game. [TickbackRollback], [TickbackPlayback] and [TickbackSyncTest] pass each request to
## [method carry_out].

## The methods that every rollback game must have.
const METHODS: PackedStringArray = [
	"_rollback_start", "_rollback_advance", "_rollback_save", "_rollback_load"
]
const _STATE_DIFFERENCE := preload("state_difference.gd")

# The native object that issues the requests, and takes the game's answers.
var _source: RefCounted
var _step: TickbackRollbackStep
# Whether the game's _rollback_advance() has a parameter for the step.
var _takes_step: bool = false


# Creates a driver for the requests of `source`. A source with no emit_effect() discards effects.
func _init(source: RefCounted) -> void:
	_source = source
	_step = TickbackRollbackStep.new(
		source if source and source.has_method(&"emit_effect") else null
	)


## Returns an error message if [param game] is not a live object with all the [constant METHODS].
## Returns an empty string if [param game] is usable.
static func check(game: Variant) -> String:
	if not is_instance_valid(game):
		return "set `game` to the node that has the methods " + ", ".join(METHODS)
	for method: String in METHODS:
		if not game.has_method(method):
			return "the game has no method %s: see the help for TickbackRollback" % method
	return ""


## Emits the signal of [param emitter] that matches [param request], if the request is one that a
## live match and a playback both report.
static func emit_signal_for(request: Dictionary, emitter: Object) -> void:
	match request["type"]:
		"start":
			emitter.emit_signal(&"started")
		"confirmed":
			emitter.emit_signal(&"confirmed", request["frame"], bytes_to_var(request["state"]))
		"play_effect":
			emitter.emit_signal(&"effect_played", TickbackRollbackEffect.new(request["effect"]))
		"desync_states":
			emitter.emit_signal(&"desync_explained", _explain_desync(request))


## Calls the method of [param game] that [param request] asks for, and leaves any other type of
## request to the caller. "start" passes the match's random seed and the number of players.
## "advance" simulates one frame, with one integer input for each player's slot, or -1 for an empty
## slot. "predict" asks the optional [code]_rollback_predict()[/code] for a remote player's next
## input. "load" restores a saved state. "save" gives the serialised state to the native library,
## along with the result of the optional [code]_rollback_scores()[/code]: each player's final score,
## or an empty array until the match is over.
func carry_out(request: Dictionary, game: Object) -> void:
	match request["type"]:
		"start":
			_takes_step = _count_parameters(game, "_rollback_advance") > 1
			game.call(&"_rollback_start", request["seed"], request["players"])
		"advance" when _takes_step:
			_step.frame = request["frame"]
			_step.is_resimulation = request["is_resimulation"]
			game.call(&"_rollback_advance", PackedInt64Array(request["inputs"]), _step)
		"advance":
			game.call(&"_rollback_advance", PackedInt64Array(request["inputs"]))
		"predict" when game.has_method(&"_rollback_predict"):
			_source.predict(game.call(&"_rollback_predict", request["seat"], request["last"]))
		"save":
			var has_scores: bool = game.has_method(&"_rollback_scores")
			var scores: Variant = game.call(&"_rollback_scores") if has_scores else []
			_source.save(var_to_bytes(game.call(&"_rollback_save")), PackedInt32Array(scores))
		"load":
			game.call(&"_rollback_load", bytes_to_var(request["state"]))


# Returns the number of parameters that `method` of `object` has.
static func _count_parameters(object: Object, method: String) -> int:
	for description: Dictionary in object.get_method_list():
		if description["name"] == method:
			return description["args"].size()
	return 0


# Decodes the states in a "desync_states" request, and names the first value that differs. If a
# state is missing or was too large to save, the library's own sentence about the bytes is kept.
static func _explain_desync(request: Dictionary) -> TickbackDesync:
	var desync: TickbackDesync = TickbackDesync.new(
		{"frame": request["frame"], "difference": request["text"]}
	)
	for state: Dictionary in request["states"]:
		desync.players.append(state["player"])
		desync.states.append(bytes_to_var(state["bytes"]) if state["is_whole"] else null)
	if desync.states.size() < 2 or null in desync.states:
		return desync
	var found: PackedStringArray = _STATE_DIFFERENCE.find(desync.states[0], desync.states[1])
	if found:
		desync.difference = (
			"%s is %s for player %d, and %s for player %d"
			% [found[0], found[1], desync.players[0], found[2], desync.players[1]]
		)
	return desync
