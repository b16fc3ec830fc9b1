class_name TickbackBody
extends TickbackData
## The state of a remote player in one frame, interpolated for drawing.
##
## Bodies are listed in [member TickbackScene.players], and a [TickbackSpawner] can show a
## [PackedScene] for each body.

## The player's id.
var id: int
## The body's position and yaw. The origin is at the feet, and the body faces -Z.
var transform: Transform3D
## The angle above the horizon at which the player looks, in radians.
var pitch: float
## The player's team, counting from 0, or -1 in a room without teams.
var team: int = -1
## A counter that changes each time the player respawns.
var life: int
## The player's velocity in metres per second. On a lift, the velocity is relative to the lift.
var velocity: Vector3
## Whether the player is standing on a surface.
var grounded: bool
## Whether the player is crouching.
var crouched: bool
## The player's class, as an index into [member TickbackRules.classes].
var player_class: int
## The weapon in the player's hands, as an index into [member TickbackRules.weapons].
var weapon: int
## The values that a custom pawn (movement code written in Rust) shares with every client.
var shown: PackedInt32Array
## Whether the position is extrapolated, because the server's snapshot reached its size limit and
## left this player out. No shot can hit the player in this frame. Near players and those near the
## crosshair are sent first, so only far ones are affected.
var is_extrapolated: bool
