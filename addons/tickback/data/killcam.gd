class_name TickbackKillcam
extends TickbackData
## A death as the killer saw it. [method TickbackClient.play_killcam] shows it.

## Its id.
var killer: int
## As in [member TickbackHarm.cause].
var cause: String
## Its place in [member TickbackRules.weapons].
var weapon: int
## About one for each tick. The last is the picture that the shot was judged in.
var frames: Array[TickbackKillcamFrame] = []


func _convert(key: String, value: Variant) -> Variant:
	match key:
		"frames":
			return _fill(frames, TickbackKillcamFrame, value)
	return value
