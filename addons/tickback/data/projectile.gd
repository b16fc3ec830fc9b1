class_name TickbackProjectile
extends TickbackData
## A rocket, a grenade or the like, in the air.

## The same in every frame, and on every client.
var id: int
## The id of the player who fired it.
var shooter: int
## Its place in [member TickbackRules.weapons].
var weapon: int
## Where it is.
var position: Vector3
## In metres a second.
var velocity: Vector3
## The time since it left the muzzle.
var age: float
