@tool
class_name TickbackSpawn
extends TickbackMarker
## Where a player's feet go as it spawns. Its rotation is not used.

## From 0, or -1 for any player.
@export_range(-1, 255) var team: int = -1:
	set(value):
		team = value
		_refresh()


func _make_preview() -> Node3D:
	var body: Node3D = _DRAWN.ghost(_DRAWN.capsule(0.4, 1.8), _DRAWN.team_colour(team))
	body.position.y = 0.9
	return body


func _bake(name_of: Callable) -> Dictionary:
	var node: Dictionary = super(name_of)
	node["name"] = "spawn" if team < 0 else "spawn_team%d" % team
	return node
