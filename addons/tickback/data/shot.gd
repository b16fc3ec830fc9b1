class_name TickbackShot
extends TickbackData
## A shot that the local player has fired, and that the server has yet to judge.
##
## [method TickbackClient.fire] returns the shot. The server answers with a [TickbackVerdict] for
## each pellet. A weapon that is not a shotgun fires a single pellet.

## The shot's id, which each verdict repeats in [member TickbackVerdict.shot].
var id: int
## The weapon that was fired, as an index into [member TickbackRules.weapons].
var weapon: int
## The point at which the shot starts, in world coordinates and metres.
var origin: Vector3
## The direction of each pellet, after spread and recoil.
var directions: PackedVector3Array
## The objects that the pellets hit on screen. Use these hits to show a hit marker without waiting
## for the server. The array is empty for a weapon that fires projectiles.
var hits: Array[TickbackHit] = []


# Turns the native library's nested dictionaries into typed data objects.
func _convert_field(key: String, value: Variant) -> Variant:
	match key:
		"hits":
			return _append_records(hits, TickbackHit, value)
	return value
