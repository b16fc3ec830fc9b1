class_name TickbackEffect
extends TickbackData
## Something to show or to sound once. The local player's own come from its prediction.

enum Kind {
	SHOT,  ## A player has fired, thrown or swung.
	TRACER,  ## The line of a ray.
	IMPACT,  ## A ray, a projectile or a swing has met something.
	BOUNCE,  ## A projectile has bounced hard enough to be heard.
	BLAST,  ## A weapon's splash.
}

## What has happened.
var kind: Kind
## The id of the player who caused it.
var shooter: int = -1
## Its place in [member TickbackRules.weapons].
var weapon: int
## Where a tracer starts: the shooter's eye.
var from: Vector3
## Where a tracer ends, or an impact, a bounce or a blast is.
var point: Vector3
## Of the surface that an impact is on.
var normal: Vector3
## What an impact is on.
var target: TickbackHit.Target
## Which one of those.
var target_id: int = -1
