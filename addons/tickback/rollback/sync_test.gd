class_name TickbackSyncTest
extends RefCounted
## Tests a [TickbackRollback] game for causes of desyncs, on one machine and with no network.
##
## After each frame, the test rolls back, simulates the frames again, and compares the saved states.
## The comparison finds uses of a clock, unseeded randomness and state that is not saved. The test
## cannot find differences between platforms, such as floating-point differences.
## [codeblock]
## var problem: String = TickbackSyncTest.new().run(game)
## assert(problem.is_empty(), problem)
## [/codeblock]

const _GAME_DRIVER := preload("game_driver.gd")
const _NATIVE := preload("../native.gd")
const _ADVICE: String = "look for a clock, an unseeded generator, or a value that is not saved"
# How many levels of nested arrays and dictionaries are searched for an Object.
const _MAX_NESTING: int = 64
const _MAX_PLAYERS: int = 16
# A random input changes once in this many frames, on average.
const _MEAN_INPUT_HOLD_FRAMES: int = 6

## The number of frames to simulate.
var frames: int = 2000
## The number of players, from 1 to 16.
var players: int = 2
## The number of frames in each rollback, from 1 to 128.
var depth: int = 8
## The seed that is passed to the game, and that also seeds the random inputs.
var match_seed: int = 0
## The bits that can be set in a random input.
var input_mask: int = 0xff
## An optional function that replaces the random inputs. The function takes a player's index,
## counted from 0, and returns that player's next input.
var input_source: Callable


## Plays a match of [param game]. Returns a message that names the first frame and value that differ
## after a rollback, or an empty string if the game passes. Also returns a message if the native
## library is missing, if the game lacks a method, or if the saved state holds an [Object].
func run(game: Object) -> String:
	var test: RefCounted = _NATIVE.create("SyncTest")
	var problem: String = _GAME_DRIVER.check(game) if test else _NATIVE.MISSING
	if problem:
		return problem
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = match_seed
	var inputs: PackedInt64Array = []
	inputs.resize(clampi(players, 1, _MAX_PLAYERS))
	test.begin(inputs.size(), match_seed, depth)
	problem = _run_requests(test, game)
	for frame: int in frames:
		if problem:
			break
		for seat: int in inputs.size():
			if input_source.is_valid():
				inputs[seat] = input_source.call(seat)
			elif random.randi() % _MEAN_INPUT_HOLD_FRAMES == 0:
				inputs[seat] = (random.randi() << 31 | random.randi()) & input_mask
		test.step(inputs)
		problem = _run_requests(test, game)
	return problem


# Carries out on `game` every request (start, advance, save or load) that the native `test` has
# queued. Returns a description of any mismatch between a frame's first run and its second, or of
# any Object in the state, or else an empty string. The test compares both the saved states and the
# players' final scores, which the game's optional _rollback_scores() returns.
func _run_requests(test: RefCounted, game: Object) -> String:
	var request: Variant = test.next_request()
	while request:
		_GAME_DRIVER.carry_out(request, game, test)
		request = test.next_request()
	var mismatch: Variant = test.mismatch()
	if not mismatch:
		return _find_object(game.call(&"_rollback_save"), "state", 0)
	var first: Variant = bytes_to_var(mismatch["first"])
	var difference: String = _describe_difference(first, bytes_to_var(mismatch["second"]), "state")
	if not difference:
		difference = "the scores differ"
	return "frame %d: %s; %s" % [mismatch["frame"], difference, _ADVICE]


# Returns an error message for the first Object inside `value`, or an empty string. `path` names
# `value` in the message. An Object is saved as its instance id, which is constant during this test
# but differs between machines, so the comparison of states would miss the fault.
func _find_object(value: Variant, path: String, nesting: int) -> String:
	if value is Object:
		return "%s is an Object, which cannot be saved; save its values instead" % path
	if nesting >= _MAX_NESTING:
		return ""
	for key: Variant in _get_keys(value):
		if value[key] is Object or value[key] is Array or value[key] is Dictionary:
			var found: String = _find_object(value[key], _get_child_path(path, key), nesting + 1)
			if found:
				return found
	return ""


# Returns a description of the first nested value that differs between `first` and `second`, or an
# empty string if the two are equal. `path` names the values in the description.
func _describe_difference(first: Variant, second: Variant, path: String) -> String:
	if var_to_bytes(first) == var_to_bytes(second):
		return ""
	if typeof(first) == typeof(second) and _get_keys(first) == _get_keys(second):
		for key: Variant in _get_keys(first):
			var found: String = _describe_difference(
				first[key], second[key], _get_child_path(path, key)
			)
			if found:
				return found
	return "%s was %s, and %s when run again" % [path, var_to_str(first), var_to_str(second)]


# Returns the keys of a dictionary, the indices of any kind of array, or nothing for another value.
func _get_keys(value: Variant) -> Array:
	if value is Dictionary:
		return value.keys()
	# The packed array types all follow TYPE_ARRAY in Variant.Type.
	return range(value.size()) if typeof(value) >= TYPE_ARRAY else []


# Returns `path` with the subscript `key` added, such as state["fighters"].
func _get_child_path(path: String, key: Variant) -> String:
	return "%s[%s]" % [path, var_to_str(key)]
