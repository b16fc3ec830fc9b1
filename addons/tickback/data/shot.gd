class_name TickbackShot
extends TickbackData
## A shot that is on its way to the server.

## Each [TickbackVerdict] repeats it.
var id: int
## Its place in [member TickbackRules.weapons].
var weapon: int
## Where it starts.
var origin: Vector3
## Of each pellet, with spread and recoil.
var directions: PackedVector3Array
## What they meet on screen, so a hit marker need not wait. A projectile has none.
var hits: Array[TickbackHit] = []


func _convert(key: String, value: Variant) -> Variant:
	match key:
		"hits":
			return _fill(hits, TickbackHit, value)
	return value
