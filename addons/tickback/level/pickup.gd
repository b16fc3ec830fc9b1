@tool
class_name TickbackPickup
extends TickbackMarker
## Marks a pickup that gives health, armour, ammunition or a weapon.
##
## [TickbackBaker] writes the marker into the level file. In the game, the pickup is a
## [TickbackEntity], which a [TickbackSpawner] shows.

## The health that the pickup gives.
@export_range(0, 200, 1, "or_greater") var health: int = 0
## The armour that the pickup gives.
@export_range(0, 200, 1, "or_greater") var armour: int = 0
## The limit to which the pickup raises health or armour. With 0, the limit is the starting value of
## the player's class, and at least 100 for armour.
@export_range(0, 200, 1, "or_greater") var up_to: int = 0
## The weapon that the pickup gives, by its name in the room's config. Leave this empty for no
## weapon.
@export var weapon: String = ""
## The number of spare rounds that the pickup gives. The rounds are for [member ammo_for] if that is
## set, otherwise for [member weapon], and otherwise for each of the player's weapons.
@export_range(0, 200, 1, "or_greater") var ammo: int = 0
## The weapon that gets [member ammo], by its name in the room's config.
@export var ammo_for: String = ""
## The distance within which a player collects the pickup.
@export_range(0, 5, 0.1, "or_greater", "suffix:m") var reach: float = 0.5
## The time that the pickup takes to reappear after a player collects it.
@export_range(0, 120, 0.1, "or_greater", "suffix:s") var respawn_time: float = 20.0


# Returns a translucent green cube to show in the editor.
func _make_preview() -> Node3D:
	return _DRAWING.ghost(_DRAWING.box(Vector3.ONE * 0.5), Color.LIME_GREEN)


# Returns a glTF node whose extras hold the pickup's settings. An amount of 0 or an empty weapon
# name is left out. `get_baked_name` returns the name that a Node has in the level file.
func _to_gltf_node(get_baked_name: Callable) -> Dictionary:
	var gltf_node: Dictionary = super(get_baked_name)
	gltf_node["extras"] = {
		"tickback": "pickup", "reach": reach, "respawn_ms": roundi(respawn_time * 1000)
	}
	for key: String in ["health", "armour", "up_to", "weapon", "ammo", "ammo_for"]:
		if get(key):
			gltf_node["extras"][key] = get(key)
	return gltf_node
