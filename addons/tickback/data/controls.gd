class_name TickbackControls
extends TickbackData
## The local player's input: movement, aim and the buttons that are held.
##
## A [TickbackClient] reads its [member TickbackClient.controls] in every frame. A [TickbackRig]
## (the first-person camera) fills in the controls, or your own code can. A press of [member jump],
## [member reload], [member dash] or one of the [member buttons] counts even if the press lasts for
## only one frame.

## The direction to walk in, along the world's X and Z axes. A length of 1 means full speed.
var walk: Vector3
## The horizontal aim in radians, equal to a [Camera3D]'s rotation about Y.
var yaw: float
## The vertical aim in radians, equal to a [Camera3D]'s rotation about X.
var pitch: float
## Whether jump is held. A player who keeps holding jump jumps again on landing.
var jump: bool
## Whether crouch is held. After a release, the player stays crouched until there is room to stand.
var crouch: bool
## Whether sprint is held. Sprinting needs [code]sprint_speed[/code] in the room's config.
var sprint: bool
## Whether dash is held. Dashing needs [code]dash[/code] in the room's config, and each dash needs a
## new press.
var dash: bool
## Whether reload is held. An empty magazine reloads automatically.
var reload: bool
## Whether the player aims down the weapon's sights, if the weapon has sights.
var sights: bool
## Extra buttons for a custom pawn (movement code written in Rust), in bits 0 to 15.
var buttons: int
## The weapon to hold, as an index into [member TickbackRules.weapons].
var weapon: int
## The player class to use from the next respawn, as an index into [member TickbackRules.classes],
## or -1 for no choice. A player who has not yet moved changes class at once.
var next_class: int = -1


## Stops walking and releases every button. The aim, the weapon and the class stay as they are.
func release() -> void:
	walk = Vector3.ZERO
	buttons = 0
	for button: String in ["jump", "crouch", "sprint", "dash", "reload", "sights"]:
		set(button, false)
