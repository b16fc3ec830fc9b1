extends RefCounted
## Carries out the library's requests on a game.

const METHODS: PackedStringArray = [
	"_rollback_start", "_rollback_advance", "_rollback_save", "_rollback_load"
]


## What is wrong with a game, if anything is.
static func check(game: Variant) -> String:
	if not is_instance_valid(game):
		return "set `game` to the node that has the methods " + ", ".join(METHODS)
	for method: String in METHODS:
		if not game.has_method(method):
			return "the game has no method %s: see the help for TickbackRollback" % method
	return ""


## [param source] is where the request came from, and takes a save.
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
