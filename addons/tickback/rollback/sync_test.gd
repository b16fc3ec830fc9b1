class_name TickbackSyncTest
extends RefCounted
## Finds what would desync a [TickbackRollback]'s game, on one machine and with no network.
##
## After each frame it rolls back, simulates again, and compares what is saved. That finds clocks,
## unseeded randomness and state that is not saved. It cannot find a difference between platforms,
## as floats can have.
## [codeblock]
## var problem: String = TickbackSyncTest.new().run(game)
## assert(problem.is_empty(), problem)
## [/codeblock]

const _GAME_DRIVER := preload("game_driver.gd")
const _NATIVE := preload("../native.gd")
const _ADVICE: String = "look for a clock, an unseeded generator, or a value that is not saved"
const _MAX_DEPTH: int = 64

## How many to play.
var frames: int = 2000
## From 1 to 16.
var players: int = 2
## How many frames it rolls back, from 1 to 128.
var depth: int = 8
## Of the match, and of the inputs.
var match_seed: int = 0
## The bits that random inputs can have.
var input_mask: int = 0xff
## If set, it is called with a seat for that seat's next input, in place of a random one.
var input_source: Callable


## Plays a match, and returns the first frame and value that differ, or nothing if none does.
func run(game: Object) -> String:
	var test: RefCounted = _NATIVE.create("SyncTest")
	var problem: String = _GAME_DRIVER.check(game) if test else _NATIVE.MISSING
	if problem:
		return problem
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = match_seed
	var inputs: PackedInt64Array = []
	inputs.resize(clampi(players, 1, 16))
	test.begin(inputs.size(), match_seed, depth)
	problem = _settle(test, game)
	for frame: int in frames:
		if problem:
			break
		for seat: int in inputs.size():
			if input_source.is_valid():
				inputs[seat] = input_source.call(seat)
			elif random.randi() % 6 == 0:
				inputs[seat] = (random.randi() << 31 | random.randi()) & input_mask
		test.step(inputs)
		problem = _settle(test, game)
	return problem


func _settle(test: RefCounted, game: Object) -> String:
	var request: Variant = test.next_request()
	while request:
		_GAME_DRIVER.carry_out(request, game, test)
		request = test.next_request()
	var mismatch: Variant = test.mismatch()
	if not mismatch:
		return _find_object(game.call(&"_rollback_save"), "state", 0)
	var first: Variant = bytes_to_var(mismatch["first"])
	var what: String = _difference(first, bytes_to_var(mismatch["second"]), "state")
	return "frame %d: %s; %s" % [mismatch["frame"], what if what else "the scores differ", _ADVICE]


# An object is saved as its id, which is the same in every run here and differs between players.
func _find_object(value: Variant, path: String, level: int) -> String:
	if value is Object:
		return "%s is an Object, which cannot be saved; save its values instead" % path
	for key: Variant in _keys(value) if level < _MAX_DEPTH else []:
		if value[key] is Object or value[key] is Array or value[key] is Dictionary:
			var found: String = _find_object(value[key], _inside(path, key), level + 1)
			if found:
				return found
	return ""


func _difference(first: Variant, second: Variant, path: String) -> String:
	if var_to_bytes(first) == var_to_bytes(second):
		return ""
	if typeof(first) == typeof(second) and _keys(first) == _keys(second):
		for key: Variant in _keys(first):
			var found: String = _difference(first[key], second[key], _inside(path, key))
			if found:
				return found
	return "%s was %s, and %s when run again" % [path, var_to_str(first), var_to_str(second)]


func _keys(value: Variant) -> Array:
	if value is Dictionary:
		return value.keys()
	return range(value.size()) if typeof(value) >= TYPE_ARRAY else []


func _inside(path: String, key: Variant) -> String:
	return "%s[%s]" % [path, var_to_str(key)]
