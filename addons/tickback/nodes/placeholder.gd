extends Node3D
## The placeholder that a [TickbackSpawner] shows for an object that has no scene.
##
## A player or a prop is a capsule with a visor, and an entity or a projectile is a cube.

const Drawing := preload("drawing.gd")
const _CAPSULE_HEIGHT_M: float = 1.8

var _rules: TickbackRules
var _shape: MeshInstance3D


# Builds the shape that suits `data`. `rules` gives the height of each player class.
func _init(data: TickbackData, rules: TickbackRules) -> void:
	_rules = rules
	name = "StandIn"
	if data is TickbackBody:
		_shape = Drawing.solid(Drawing.capsule(0.3, _CAPSULE_HEIGHT_M), Color.WHITE)
		var visor: MeshInstance3D = Drawing.solid(Drawing.box(Vector3(0.36, 0.1, 0.2)), Color.BLACK)
		visor.position = Vector3(0, 0.7, -0.22)
		_shape.add_child(visor)
	else:
		var side: float = 0.2 if data is TickbackProjectile else 0.5
		_shape = Drawing.solid(Drawing.box(Vector3.ONE * side), Drawing.NO_TEAM_COLOUR)
	add_child(_shape)


# Colours the shape by team, and scales a capsule to the player's standing or crouching height. The
# spawner calls this method in each frame.
func _tickback_update(data: TickbackData) -> void:
	if not data is TickbackProjectile:
		_shape.material_override.set_shader_parameter("colour", Drawing.team_colour(data.team))
	if data is TickbackBody and data.player_class < _rules.classes.size():
		var movement: Dictionary = _rules.classes[data.player_class]["movement"]
		var height: float = movement["crouch_height" if data.crouched else "height"]
		_shape.scale.y = height / _CAPSULE_HEIGHT_M
		_shape.position.y = height / 2
