extends RefCounted
## Calls a game's rollback methods on behalf of the native library.
##
## The library runs the rollback algorithm, and issues requests to start, advance, save or load the
## game. [TickbackRollback] and [TickbackSyncTest] pass each request to [method carry_out].

## The methods that every rollback game must have.
const METHODS: PackedStringArray = [
	"_rollback_start", "_rollback_advance", "_rollback_save", "_rollback_load"
]


## Returns an error message if [param game] is not a live object with all the [constant METHODS].
## Returns an empty string if [param game] is usable.
static func check(game: Variant) -> String:
	if not is_instance_valid(game):
		return "set `game` to the node that has the methods " + ", ".join(METHODS)
	for method: String in METHODS:
		if not game.has_method(method):
			return "the game has no method %s: see the help for TickbackRollback" % method
	return ""


## Calls the method of [param game] that [param request] asks for, and leaves any other type of
## request to the caller. "start" passes the match's random seed and the number of players.
## "advance" simulates one frame, with one integer input for each player's slot, or -1 for an empty
## slot. "load" restores a saved state. "save" gives the serialised state to [param source], the
## native object that issued the request, along with the result of the optional
## [code]_rollback_scores()[/code]: each player's final score, or an empty array until the match is
## over.
static func carry_out(request: Dictionary, game: Object, source: RefCounted) -> void:
	match request["type"]:
		"start":
			game.call(&"_rollback_start", request["seed"], request["players"])
		"advance":
			game.call(&"_rollback_advance", PackedInt64Array(request["inputs"]))
		"save":
			var has_scores: bool = game.has_method(&"_rollback_scores")
			var scores: Variant = game.call(&"_rollback_scores") if has_scores else []
			source.save(var_to_bytes(game.call(&"_rollback_save")), PackedInt32Array(scores))
		"load":
			game.call(&"_rollback_load", bytes_to_var(request["state"]))
