class_name TickbackBody
extends TickbackData
## Another player, or a prop, as it is to be drawn.

## The player's id, or the prop's number.
var id: int
## At its feet, with -Z the way that it faces.
var transform: Transform3D
## How far up it looks.
var pitch: float
## From 0, or -1 with no teams.
var team: int = -1
## It changes when the player respawns.
var life: int
## On a lift, it is relative to that.
var velocity: Vector3
## Whether it stands on something.
var grounded: bool
## Whether it is crouching.
var crouched: bool
## Its place in [member TickbackRules.classes].
var player_class: int
## The one in hand, by its place in [member TickbackRules.weapons].
var weapon: int
## The values that a custom pawn shows to everyone.
var shown: PackedInt32Array
