@tool
class_name TickbackPickup
extends TickbackMarker
## Health, armour, ammunition or a weapon. In the game a [TickbackSpawner] shows it, as an entity.

## What it gives.
@export_range(0, 200, 1, "or_greater") var health: int = 0
## What it gives.
@export_range(0, 200, 1, "or_greater") var armour: int = 0
## The most that it raises either to. 0 is the class's own.
@export_range(0, 200, 1, "or_greater") var up_to: int = 0
## The name of a weapon in the room's config.
@export var weapon: String = ""
## Rounds for the reserve of [member ammo_for], or else of [member weapon], or else of every weapon.
@export_range(0, 200, 1, "or_greater") var ammo: int = 0
## The name of a weapon in the room's config.
@export var ammo_for: String = ""
## How near a player must come.
@export_range(0, 5, 0.1, "or_greater", "suffix:m") var reach: float = 0.5
## From being taken until it is back.
@export_range(0, 120, 0.1, "or_greater", "suffix:s") var respawn_time: float = 20.0


func _make_preview() -> Node3D:
	return _DRAWN.ghost(_DRAWN.box(Vector3.ONE * 0.5), Color.LIME_GREEN)


func _bake(name_of: Callable) -> Dictionary:
	var node: Dictionary = super(name_of)
	node["extras"] = {
		"tickback": "pickup", "reach": reach, "respawn_ms": roundi(respawn_time * 1000)
	}
	for key: String in ["health", "armour", "up_to", "weapon", "ammo", "ammo_for"]:
		if get(key):
			node["extras"][key] = get(key)
	return node
