@icon("../icon.svg")
class_name TickbackSpawner
extends Node3D
## Keeps one of your scenes for each other player, entity, projectile and prop, where it is judged.
##
## A scene's root must be a [Node3D], with its feet at the origin, facing -Z. If it has a method
## [code]_tickback_update(data)[/code], that is called in each frame with its [TickbackBody],
## [TickbackEntity] or [TickbackProjectile]: animate it there. With no scene, a plain shape stands
## in. A player's node is kept while it is in the room, and is hidden and paused while the player is
## dead or out of sight.

## A node has been added, and placed.
signal spawned(node: Node3D, data: TickbackData)
## A node is about to be freed.
signal despawned(node: Node3D)

const _DRAWN := preload("drawn.gd")
const _STAND_IN := preload("stand_in.gd")

## Leave it empty if the tree has one client.
@export var client: TickbackClient
## For each other player.
@export var player_scene: PackedScene
## For an entity whose kind is not in [member scenes_by_name].
@export var entity_scene: PackedScene
## For a projectile whose weapon is not in [member scenes_by_name].
@export var projectile_scene: PackedScene
## For each of the objective's props.
@export var prop_scene: PackedScene
## A [PackedScene] for the name of a kind of entity, such as [code]flag[/code] or
## [code]pickup[/code], or for the name of a weapon.
@export var scenes_by_name: Dictionary = {}

# Each has nodes by id.
var _players: Dictionary = {}
var _entities: Dictionary = {}
var _projectiles: Dictionary = {}
var _props: Dictionary = {}
var _rules: TickbackRules


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_DRAWN.follow(self)


## The node of a player who is in the scene, or null.
func get_player_node(id: int) -> Node3D:
	var node: Node3D = _find(_players, id)
	return node if node and node.visible else null


## The node of an entity that is in the scene, or null.
func get_entity_node(id: int) -> Node3D:
	return _find(_entities, id)


func _tickback_draw() -> void:
	if _rules != client.rules:
		_rules = client.rules
		for nodes: Dictionary in [_players, _entities, _projectiles, _props]:
			_keep(nodes, [])
		if not client.player_left.is_connected(_on_player_left):
			client.player_left.connect(_on_player_left)
	var scene: TickbackScene = client.get_shown_scene()
	if not scene:
		return
	for id: int in _players:
		_show(_find(_players, id), scene.get_player(id) != null)
	for body: TickbackBody in scene.players:
		_place(_players, body)
	_keep(_entities, scene.entities)
	_keep(_projectiles, scene.projectiles)
	_keep(_props, scene.props)


func _on_player_left(id: int, _code: String) -> void:
	_despawn(_players, id)


func _show(node: Node3D, is_shown: bool) -> void:
	if node and node.visible != is_shown:
		node.visible = is_shown
		node.process_mode = PROCESS_MODE_INHERIT if is_shown else PROCESS_MODE_DISABLED


func _keep(nodes: Dictionary, things: Array) -> void:
	var gone: Dictionary = nodes.duplicate()
	for thing: TickbackData in things:
		gone.erase(thing.id)
		_place(nodes, thing)
	for id: int in gone:
		_despawn(nodes, id)


func _place(nodes: Dictionary, data: TickbackData) -> void:
	# A handler may have left the room.
	if not client.rules:
		return
	var node: Node3D = _find(nodes, data.id)
	var is_new: bool = not node
	if is_new:
		node = _instantiate(nodes, data)
		nodes[data.id] = node
		add_child(node, true)
	node.global_transform = _transform_of(data).scaled_local(node.scale)
	if node.has_method(&"_tickback_update"):
		node.call(&"_tickback_update", data)
	if is_new:
		spawned.emit(node, data)


func _despawn(nodes: Dictionary, id: int) -> void:
	var node: Node3D = _find(nodes, id)
	nodes.erase(id)
	if node:
		despawned.emit(node)
		node.queue_free()


func _find(nodes: Dictionary, id: int) -> Node3D:
	return nodes[id] if is_instance_valid(nodes.get(id)) else null


func _instantiate(nodes: Dictionary, data: TickbackData) -> Node3D:
	var packed: PackedScene = prop_scene if is_same(nodes, _props) else player_scene
	if data is TickbackEntity:
		packed = scenes_by_name.get(_rules.entity_kinds[data.kind], entity_scene)
	elif data is TickbackProjectile:
		packed = scenes_by_name.get(_rules.weapons[data.weapon]["name"], projectile_scene)
	var node: Node = packed.instantiate() if packed else null
	if node and not node is Node3D:
		push_error("%s: the root of %s must be a Node3D" % [name, packed.resource_path])
		node.free()
		node = null
	return node if node else _STAND_IN.new(data, _rules)


func _transform_of(data: TickbackData) -> Transform3D:
	if not data is TickbackProjectile:
		return data.transform
	var way: Vector3 = data.velocity.normalized() if data.velocity else Vector3.FORWARD
	var up: Vector3 = Vector3.UP if absf(way.y) < 0.99 else Vector3.BACK
	return Transform3D(Basis.looking_at(way, up), data.position)
