class_name TickbackHit
extends TickbackData
## One object that a ray or a sphere touches in the scene on screen.
##
## [method TickbackClient.cast] and [method TickbackClient.overlap] return hits, and
## [member TickbackShot.hits] lists the hits that the client predicts for a shot.

## The types of object that can be hit.
enum Target {
	LEVEL = 0,  ## The level's static geometry.
	MOVER = 1,  ## A lift or a door.
	PLAYER = 3,  ## One of [member TickbackScene.players].
	ENTITY = 4,  ## One of [member TickbackScene.entities], which may be cover.
}

## The type of object that was hit.
var target: Target
## The id of the player or entity, the mover's index in [member TickbackRules.movers], or -1 for the
## level.
var target_id: int = -1
## The name of the hitbox that was hit, such as [code]head[/code]. The name is empty for the level,
## a mover and cover, which is an entity that stops shots and takes no damage.
var part: String
## The distance from the start of the ray to [member point], in metres.
var distance: float
## The point of contact, in world coordinates and metres.
var point: Vector3
## The normal of the surface at [member point].
var normal: Vector3
