class_name TickbackMe
extends TickbackData
## The state of the local player in one frame, as found in [member TickbackScene.me].
##
## The state comes from client-side prediction, and is interpolated between ticks. Use the state to
## place the camera and to fill in the HUD.

## The position of the player's feet, in world coordinates and metres.
var position: Vector3
## The position of the player's eye, where shots start, in world coordinates and metres.
var eye: Vector3
## A visual offset, in metres, that smooths out corrections from the server. Add the offset to
## [member position] and [member eye] when you draw. The offset is zero while the prediction is
## right.
var offset: Vector3
## The player's velocity in metres per second. On a lift, the velocity is relative to the lift.
var velocity: Vector3
## The player's health, which is 0 while the player is dead.
var health: int
## The player's remaining armour.
var armour: int
## Whether the player is standing on a surface.
var grounded: bool
## Whether the player is crouching.
var crouched: bool
## Whether the player is on a ladder.
var climbing: bool
## The player's class, as an index into [member TickbackRules.classes].
var player_class: int
## The weapon in the player's hands, as an index into [member TickbackRules.weapons].
var weapon: int
## The number of rounds in the magazine, or -1 if the weapon has no magazine.
var rounds: int
## The number of spare rounds outside the magazine, or -1 if spare rounds are unlimited.
var reserve: int
## Whether the weapon is being reloaded.
var reloading: bool
## The seconds left until the weapon has been drawn and has cooled down from its last shot.
var weapon_cooldown: float
## The seconds left until the player can dash again.
var dash_cooldown: float
## How far the sights are raised, from 0 (at the hip) to 1 (fully aimed).
var sights: float
## The spread of a shot fired in this frame, as half the angle of the cone.
var spread_degrees: float
## The yaw (X) and pitch (Y), in radians, that recoil adds to a shot fired in this frame.
var recoil: Vector2
## The private values of a custom pawn (movement code written in Rust). Other clients do not get
## these values.
var own: PackedInt32Array
## The values that a custom pawn shares with every client.
var shown: PackedInt32Array
