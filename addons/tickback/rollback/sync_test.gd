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
const _STATE_DIFFERENCE := preload("state_difference.gd")
const _ADVICE: String = "look for a clock, an unseeded generator, or a value that is not saved"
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
	var driver: _GAME_DRIVER = _GAME_DRIVER.new(test)
	test.begin(inputs.size(), match_seed, depth)
	problem = _run_requests(test, driver, game)
	for frame: int in frames:
		if problem:
			break
		for seat: int in inputs.size():
			if input_source.is_valid():
				inputs[seat] = input_source.call(seat)
			elif random.randi() % _MEAN_INPUT_HOLD_FRAMES == 0:
				inputs[seat] = (random.randi() << 31 | random.randi()) & input_mask
		test.step(inputs)
		problem = _run_requests(test, driver, game)
	return problem


# Carries out on `game` every request (start, advance, save or load) that the native `test` has
# queued. Returns a description of any mismatch between a frame's first run and its second, or of
# any Object in the state, or else an empty string. The test compares both the saved states and the
# players' final scores, which the game's optional _rollback_scores() returns.
func _run_requests(test: RefCounted, driver: _GAME_DRIVER, game: Object) -> String:
	var request: Variant = test.next_request()
	while request:
		driver.carry_out(request, game)
		request = test.next_request()
	var mismatch: Variant = test.mismatch()
	if not mismatch:
		return _find_object(game.call(&"_rollback_save"), "state", 0)
	var first: Variant = bytes_to_var(mismatch["first"])
	var found: Array = Array(_STATE_DIFFERENCE.find(first, bytes_to_var(mismatch["second"])))
	var difference: String = "the scores differ"
	if found:
		difference = "%s was %s, and %s when run again" % found
	return "frame %d: %s; %s" % [mismatch["frame"], difference, _ADVICE]


# Returns an error message for the first Object inside `value`, or an empty string. `path` names
# `value` in the message. An Object is saved as its instance id, which is constant during this test
# but differs between machines, so the comparison of states would miss the fault.
func _find_object(value: Variant, path: String, nesting: int) -> String:
	if value is Object:
		return "%s is an Object, which cannot be saved; save its values instead" % path
	if nesting >= _STATE_DIFFERENCE.MAX_NESTING:
		return ""
	for key: Variant in _STATE_DIFFERENCE.get_keys(value):
		if value[key] is Object or value[key] is Array or value[key] is Dictionary:
			var child_path: String = _STATE_DIFFERENCE.get_child_path(path, key)
			var found: String = _find_object(value[key], child_path, nesting + 1)
			if found:
				return found
	return ""
