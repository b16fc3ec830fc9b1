@tool
class_name TickbackFlag
extends TickbackMarker
## The stand of a team's flag, for a room with [code]mode = "ctf"[/code]. Each team needs one.

## Whose flag it is.
@export_range(0, 1) var team: int = 0:
	set(value):
		team = value
		_refresh()


func _make_preview() -> Node3D:
	var pole: Node3D = _DRAWN.ghost(_DRAWN.box(Vector3(0.3, 2.4, 0.3)), _DRAWN.team_colour(team))
	pole.position.y = 1.2
	return pole


func _bake(name_of: Callable) -> Dictionary:
	var node: Dictionary = super(name_of)
	node["name"] = "flag_team%d" % team
	return node
