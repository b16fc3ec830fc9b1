extends Node3D
## What a spawner shows for a thing that has been given no scene.

const Drawn := preload("drawn.gd")

var _rules: TickbackRules
var _shape: MeshInstance3D


func _init(data: TickbackData, rules: TickbackRules) -> void:
	_rules = rules
	name = "StandIn"
	if data is TickbackBody:
		_shape = Drawn.solid(Drawn.capsule(0.3, 1.8), Color.WHITE)
		var visor: MeshInstance3D = Drawn.solid(Drawn.box(Vector3(0.36, 0.1, 0.2)), Color.BLACK)
		visor.position = Vector3(0, 0.7, -0.22)
		_shape.add_child(visor)
	else:
		var side: float = 0.2 if data is TickbackProjectile else 0.5
		_shape = Drawn.solid(Drawn.box(Vector3.ONE * side), Drawn.NO_TEAM_COLOUR)
	add_child(_shape)


func _tickback_update(data: TickbackData) -> void:
	if not data is TickbackProjectile:
		_shape.material_override.set_shader_parameter("colour", Drawn.team_colour(data.team))
	if data is TickbackBody and data.player_class < _rules.classes.size():
		var movement: Dictionary = _rules.classes[data.player_class]["movement"]
		var height: float = movement["crouch_height" if data.crouched else "height"]
		_shape.scale.y = height / 1.8
		_shape.position.y = height / 2
