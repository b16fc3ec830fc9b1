extends RefCounted
## Steps through the frames of a [TickbackKillcam], a replay of the player's death, in real time.
##
## [method TickbackClient.play_killcam] creates a playback, and the client then calls
## [method advance] in each update. The playback's clock starts when the object is created.

## The seconds for which the last frame, which shows the fatal shot, stays on screen.
const HOLD_S: float = 0.8

var _frames: Array[TickbackKillcamFrame]
var _started_ms: int = Time.get_ticks_msec()
# The index of the first frame that the playback has not reached.
var _next_index: int = 0


func _init(killcam: TickbackKillcam) -> void:
	_frames = killcam.frames


## Returns the frame to show at the current time, or null once the killcam has ended. Appends to
## [param effects] the visual and sound effects of every frame that has been reached since the
## previous call.
func advance(effects: Array[TickbackEffect]) -> TickbackKillcamFrame:
	var elapsed_s: float = (Time.get_ticks_msec() - _started_ms) / 1000.0
	while (
		_next_index < _frames.size()
		and (_next_index == 0 or _frames[_next_index].time <= elapsed_s)
	):
		effects.append_array(_frames[_next_index].scene.effects)
		_next_index += 1
	if _frames.is_empty() or elapsed_s > _frames[-1].time + HOLD_S:
		return null
	return _frames[_next_index - 1]
