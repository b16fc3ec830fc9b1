class_name TickbackPlayback
extends RefCounted
## Plays a recorded rollback match through the same game methods that [TickbackRollback] calls.
##
## A server records each match if its config has a [code][record][/code] table. To watch a match,
## call [method seek] with the next frame in each physics tick, and draw the game as usual.
## [codeblock]
## var playback: TickbackPlayback = TickbackPlayback.new()
## var problem: String = playback.open("user://recordings/match.mcap", game)
## assert(problem.is_empty(), problem)
## playback.seek(playback.last_frame)
## [/codeblock]

## Emitted when the game has been set to frame 0.
signal started
## Emitted for each [param frame] that is played. [param state] is the state that the game saved
## after the frame.
signal confirmed(frame: int, state: Variant)
## Emitted for each effect that the game emits in the last half second of a [method seek].
signal effect_played(effect: TickbackRollbackEffect)
## Emitted when the game has just played [member desync_frame].
signal desync_explained(desync: TickbackDesync)

const _GAME_DRIVER := preload("game_driver.gd")
const _NATIVE := preload("../native.gd")

## The [code]game[/code] table of the room's config. Read only.
var settings: Dictionary = {}
## The last frame that can be played. Read only.
var last_frame: int = 0
## Whether [member last_frame] is the end of the match. It is not if the file is cut short, is
## damaged or has a gap. Read only.
var is_complete: bool = false
## The first frame in which two players' states differed, or -1 if no state was saved. Read only.
var desync_frame: int = -1

var _game: Object
# The native library's playback, or null if the library is not loaded.
var _playback: RefCounted = _NATIVE.create("Playback")
var _driver: _GAME_DRIVER = _GAME_DRIVER.new(_playback)


## Opens the recording at [param path] for [param game] to play. Returns an error message, or an
## empty string on success. The game is not called until the first [method seek], so it can read
## [member settings] first.
func open(path: String, game: Object) -> String:
	var problem: String = _GAME_DRIVER.check(game) if _playback else _NATIVE.MISSING
	if problem:
		return problem
	var bytes: PackedByteArray = FileAccess.get_file_as_bytes(path)
	var error: Error = FileAccess.get_open_error()
	problem = error_string(error) if error else _playback.open(bytes)
	if problem:
		return "%s: %s" % [path, problem]
	var description: Dictionary = _playback.describe()
	settings = description["settings"] if description["settings"] is Dictionary else {}
	last_frame = description["last_frame"]
	is_complete = description["is_complete"]
	desync_frame = description["desync_frame"]
	_game = game
	return ""


## Plays the game on to [param frame], or to [member last_frame] if that is earlier. Going back
## starts the match again from frame 0.
func seek(frame: int) -> void:
	if not is_instance_valid(_game):
		push_error("TickbackPlayback: call open() with a game before seek()")
		return
	_playback.seek(frame)
	var request: Variant = _playback.next_request()
	while request and is_instance_valid(_game):
		_driver.carry_out(request, _game)
		_GAME_DRIVER.emit_signal_for(request, self)
		request = _playback.next_request()


## Returns the frame that the game is at.
func get_frame() -> int:
	return _playback.frame() if _playback else 0
