class_name TickbackControls
extends TickbackData
## What the player holds. A [TickbackRig] sets it, or your own code can. A press of [member jump],
## [member reload], [member dash] or one of the [member buttons] counts if it lasts a frame.

## Along the world's X and Z. A length of 1 is full speed.
var walk: Vector3
## As a [Camera3D]'s rotation about Y.
var yaw: float
## As a [Camera3D]'s rotation about X.
var pitch: float
## Held, it jumps again on landing.
var jump: bool
## The player stays down while there is no room to stand.
var crouch: bool
## It needs [code]sprint_speed[/code] in the room's config.
var sprint: bool
## It needs [code]dash[/code] in the room's config, and a new press each time.
var dash: bool
## An empty magazine reloads without it.
var reload: bool
## Aims down the weapon's sights, if it has any.
var sights: bool
## Bits 0 to 15 are for a custom pawn.
var buttons: int
## The one to have in hand, by its place in [member TickbackRules.weapons].
var weapon: int
## The class for the next life. A player who has not yet moved changes at once.
var next_class: int = -1


## Lets go of everything, and keeps the aim, the weapon and the class.
func release() -> void:
	walk = Vector3.ZERO
	buttons = 0
	for button: String in ["jump", "crouch", "sprint", "dash", "reload", "sights"]:
		set(button, false)
