class_name TickbackKillcamFrame
extends TickbackData
## One frame of a [TickbackKillcam]: a camera and the scene in front of the camera.
##
## While a killcam plays, [member TickbackClient.killcam_frame] is the frame to draw.

## The time since the killcam's first frame, in seconds.
var time: float
## The camera's transform, made from the killer's eye position and aim.
var camera: Transform3D
## The scene that the killer saw. The killer is the scene's [member TickbackScene.me].
var scene: TickbackScene


# Turns the native library's nested dictionaries into typed data objects.
func _convert_field(key: String, value: Variant) -> Variant:
	match key:
		"scene":
			return TickbackScene.new(value)
	return value
