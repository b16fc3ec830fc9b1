class_name TickbackProjectile
extends TickbackData
## The state of a projectile in flight, such as a rocket or a grenade, in one frame.
##
## The client lists projectiles in [member TickbackScene.projectiles], and a [TickbackSpawner] can
## show a [PackedScene] for each projectile.

## The projectile's id, which is the same in every frame and on every client.
var id: int
## The id of the player who fired the projectile.
var shooter: int
## The weapon that fired the projectile, as an index into [member TickbackRules.weapons].
var weapon: int
## The projectile's position, in world coordinates and metres.
var position: Vector3
## The projectile's velocity, in metres per second.
var velocity: Vector3
## The time since the projectile left the muzzle, in seconds.
var age: float
