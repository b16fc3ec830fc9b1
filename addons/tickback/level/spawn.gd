@tool
class_name TickbackSpawn
extends TickbackMarker
## Marks a spawn point in a level.
##
## A player spawns with the feet at this node's position, and faces along the node's -Z, as a
## [Camera3D] does. If no spawn in the level is turned, players keep the aim that they have.
## [TickbackBaker] writes the marker into the level file.

## The team that spawns here, counting from 0, or -1 for any player.
@export_range(-1, 255) var team: int = -1:
	set(value):
		team = value
		_update_preview()


# Returns a translucent, player-sized capsule with a visor, to show in the editor.
func _make_preview() -> Node3D:
	var body: Node3D = _DRAWING.ghost(_DRAWING.capsule(0.4, 1.8), _DRAWING.team_colour(team))
	body.position.y = 0.9
	var visor: Node3D = _DRAWING.ghost(_DRAWING.box(Vector3(0.5, 0.15, 0.4)), Color.WHITE)
	visor.position = Vector3(0, 0.65, -0.35)
	body.add_child(visor)
	return body


# Returns a glTF node with the name by which the server recognises a spawn point and its team.
# `get_baked_name` returns the name that a Node has in the level file.
func _to_gltf_node(get_baked_name: Callable) -> Dictionary:
	var gltf_node: Dictionary = super(get_baked_name)
	gltf_node["name"] = "spawn" if team < 0 else "spawn_team%d" % team
	var yaw: float = atan2(global_basis.z.x, global_basis.z.z)
	if not is_zero_approx(yaw):
		gltf_node["rotation"] = [0, sin(yaw / 2), 0, cos(yaw / 2)]
	return gltf_node
