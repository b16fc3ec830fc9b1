@tool
class_name TickbackFlag
extends TickbackMarker
## Marks the home position of a team's flag in a capture the flag level.
##
## A room with [code]mode = "ctf"[/code] needs one flag for each team. [TickbackBaker] writes the
## marker into the level file.

## The team that owns and defends the flag.
@export_range(0, 1) var team: int = 0:
	set(value):
		team = value
		_update_preview()


# Returns a translucent pole in the team's colour to show in the editor.
func _make_preview() -> Node3D:
	var pole: Node3D = _DRAWING.ghost(
		_DRAWING.box(Vector3(0.3, 2.4, 0.3)), _DRAWING.team_colour(team)
	)
	pole.position.y = 1.2
	return pole


# Returns a glTF node with the name by which the server recognises a team's flag. `get_baked_name`
# returns the name that a Node has in the level file.
func _to_gltf_node(get_baked_name: Callable) -> Dictionary:
	var gltf_node: Dictionary = super(get_baked_name)
	gltf_node["name"] = "flag_team%d" % team
	return gltf_node
