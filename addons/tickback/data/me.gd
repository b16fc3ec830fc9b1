class_name TickbackMe
extends TickbackData
## The local player, predicted and blended between ticks.

## The feet.
var position: Vector3
## Where a shot starts.
var eye: Vector3
## Add it to what you draw, to turn a correction into a glide. It is zero while the prediction
## holds.
var offset: Vector3
## On a lift, it is relative to that.
var velocity: Vector3
## 0 while dead.
var health: int
## What is left of it.
var armour: int
## Whether it stands on something.
var grounded: bool
## Whether it is crouching.
var crouched: bool
## Whether it is on a ladder.
var climbing: bool
## Its place in [member TickbackRules.classes].
var player_class: int
## The one in hand, by its place in [member TickbackRules.weapons].
var weapon: int
## In the magazine, or -1 if the weapon has none.
var rounds: int
## Beside the magazine, or -1 if there is no limit.
var reserve: int
## Whether the weapon is being reloaded.
var reloading: bool
## The time until the weapon has cooled down, and has been drawn.
var weapon_cooldown: float
## The time until it can dash.
var dash_cooldown: float
## How far the sights are raised, from 0 to 1.
var sights: float
## Half the angle of the cone that a shot would now have.
var spread_degrees: float
## The yaw and pitch that recoil would now add to a shot.
var recoil: Vector2
## The values that a custom pawn keeps for itself.
var own: PackedInt32Array
## The values that a custom pawn shows to everyone.
var shown: PackedInt32Array
