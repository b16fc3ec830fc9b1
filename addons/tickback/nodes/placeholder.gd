extends Node3D
## The placeholder that a [TickbackSpawner] shows for an object to which the game has assigned no
## [PackedScene].
##
## A player is a capsule with a visor, and cover (an entity that stops shots, such as a shield) has
## the shape of its hitboxes. Any other entity, and a projectile, is a cube.

const Drawing := preload("drawing.gd")
const _CAPSULE_HEIGHT_M: float = 1.8

var _rules: TickbackRules
# The meshes that take the team's colour. Only cover can have more than one.
var _shapes: Array[MeshInstance3D] = []


# Builds the shape that suits `data`, which is a player (a TickbackBody), an entity or a projectile.
# `rules` describes the player classes and the entities.
func _init(data: TickbackData, rules: TickbackRules) -> void:
	_rules = rules
	name = "StandIn"
	if data is TickbackBody:
		var capsule: MeshInstance3D = _add_shape(Drawing.capsule(0.3, _CAPSULE_HEIGHT_M))
		var visor: MeshInstance3D = Drawing.solid(Drawing.box(Vector3(0.36, 0.1, 0.2)), Color.BLACK)
		visor.position = Vector3(0, 0.7, -0.22)
		capsule.add_child(visor)
	elif data is TickbackEntity and rules.is_cover(data.kind):
		for hitbox: Dictionary in rules.entity_kind_details[data.kind]["hitboxes"]:
			var shape: MeshInstance3D = _add_shape(_make_hitbox_mesh(hitbox))
			shape.transform = hitbox["transform"]
	else:
		var side: float = 0.2 if data is TickbackProjectile else 0.5
		_add_shape(Drawing.box(Vector3.ONE * side))


# Colours the shape by team, and scales a capsule to the player's standing or crouching height. The
# spawner calls this method in each frame.
func _tickback_update(data: TickbackData) -> void:
	if not data is TickbackProjectile:
		for shape: MeshInstance3D in _shapes:
			shape.material_override.set_shader_parameter("colour", Drawing.team_colour(data.team))
	if data is TickbackBody and data.player_class < _rules.classes.size():
		var movement: Dictionary = _rules.classes[data.player_class]["movement"]
		var height: float = movement["crouch_height" if data.crouched else "height"]
		_shapes[0].scale.y = height / _CAPSULE_HEIGHT_M
		_shapes[0].position.y = height / 2


# Adds and returns a child that draws `mesh`.
func _add_shape(mesh: Mesh) -> MeshInstance3D:
	var shape: MeshInstance3D = Drawing.solid(mesh, Drawing.NO_TEAM_COLOUR)
	_shapes.append(shape)
	add_child(shape)
	return shape


# Returns a capsule or a box of the size of `hitbox`, which is one of a kind of entity's hitboxes.
func _make_hitbox_mesh(hitbox: Dictionary) -> Mesh:
	var size: Vector3 = hitbox["size"]
	var radius: float = hitbox["radius"]
	if radius > 0:
		return Drawing.capsule(radius, size.y + 2 * radius)
	return Drawing.box(size)
