extends RefCounted
## Plays a killcam by the clock.

## How long the last frame, which has the fatal shot, stays.
const HOLD_S: float = 0.8

var _frames: Array[TickbackKillcamFrame]
var _started_ms: int = Time.get_ticks_msec()
var _next: int = 0


func _init(killcam: TickbackKillcam) -> void:
	_frames = killcam.frames


## The frame to show, or null at the end. It adds the effects of those that it passes to a list.
func advance(effects: Array[TickbackEffect]) -> TickbackKillcamFrame:
	var time: float = (Time.get_ticks_msec() - _started_ms) / 1000.0
	while _next < _frames.size() and (_next == 0 or _frames[_next].time <= time):
		effects.append_array(_frames[_next].scene.effects)
		_next += 1
	if _frames.is_empty() or time > _frames[-1].time + HOLD_S:
		return null
	return _frames[_next - 1]
