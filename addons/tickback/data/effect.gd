class_name TickbackEffect
extends TickbackData
## A one-off visual or sound effect, such as a tracer or an explosion.
##
## [signal TickbackClient.effect_played] delivers each effect. The local player's own effects come
## from client-side prediction, so they do not wait for the server. [member kind] decides which of
## the other properties are set.

## The events that cause an effect.
enum Kind {
	## A player has fired, thrown or swung a weapon.
	SHOT,
	## A hitscan ray has travelled from [member from] to [member point].
	TRACER,
	## A ray, a projectile or a melee swing has hit something.
	IMPACT,
	## A projectile has bounced hard enough to be heard.
	BOUNCE,
	## A weapon with splash damage has caused an explosion.
	BLAST,
}

## The event that caused this effect.
var kind: Kind
## The id of the player who caused the effect, or -1 for a bounce.
var shooter: int = -1
## The weapon that caused the effect, as an index into [member TickbackRules.weapons]. Every kind of
## effect sets this property, including a bounce.
var weapon: int
## The start of a tracer, which is the shooter's eye, in world coordinates and metres.
var from: Vector3
## The end of a tracer, or the position of an impact, a bounce or a blast, in world coordinates and
## metres.
var point: Vector3
## For an impact, the normal of the surface that was hit.
var normal: Vector3
## For an impact, the type of object that was hit: the level, a mover (a lift or a door), a player
## or an entity.
var target: TickbackHit.Target
## For an impact, the id of the player or entity that was hit, the mover's index in
## [member TickbackRules.movers], or -1 for the level.
var target_id: int = -1
