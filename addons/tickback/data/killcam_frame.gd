class_name TickbackKillcamFrame
extends TickbackData
## One moment of a [TickbackKillcam].

## Since the first.
var time: float
## The killer's eye and aim.
var camera: Transform3D
## What the killer saw, with the killer as [member TickbackScene.me].
var scene: TickbackScene


func _convert(key: String, value: Variant) -> Variant:
	match key:
		"scene":
			return TickbackScene.new(value)
	return value
