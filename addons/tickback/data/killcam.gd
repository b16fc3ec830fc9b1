class_name TickbackKillcam
extends TickbackData
## A replay of the local player's death from the killer's point of view.
##
## Request a killcam with [method TickbackClient.ask_for_killcam], and show the killcam with
## [method TickbackClient.play_killcam].

## The killer's id.
var killer: int
## The source of the fatal damage, as in [member TickbackHarm.cause].
var cause: String
## The killer's weapon, as an index into [member TickbackRules.weapons].
var weapon: int
## The frames of the replay, about one for each server tick. The last frame shows the scene in which
## the server judged the fatal shot.
var frames: Array[TickbackKillcamFrame] = []


# Turns the native library's nested dictionaries into typed data objects.
func _convert_field(key: String, value: Variant) -> Variant:
	match key:
		"frames":
			return _append_records(frames, TickbackKillcamFrame, value)
	return value
