@icon("../icon.svg")
class_name TickbackSpawner
extends Node3D
## Instantiates and moves one of your scenes for each remote player, entity (such as a pickup or a
## flag) and projectile.
##
## Each node is placed exactly where the server judges shots against the object. A scene's root must
## be a [Node3D] that faces -Z and has its feet at the origin. If the root has a method
## [code]_tickback_update(data)[/code], the spawner calls the method in each frame with the object's
## [TickbackBody], [TickbackEntity] or [TickbackProjectile], so put animation there. An object with
## no scene gets a plain placeholder shape. A player's node lasts while the player is in the room,
## and is hidden and paused while the player is dead or out of sight.

## Emitted after [param node] has been added and positioned. [param data] describes the object that
## the node shows.
signal spawned(node: Node3D, data: TickbackData)
## Emitted just before [param node] is freed.
signal despawned(node: Node3D)

const _DRAWING := preload("drawing.gd")
const _PLACEHOLDER := preload("placeholder.gd")

## The client whose objects are shown. Leave this empty if the tree has only one client.
@export var client: TickbackClient
## The scene for each remote player.
@export var player_scene: PackedScene
## The scene for an entity whose kind is not in [member scenes_by_name].
@export var entity_scene: PackedScene
## The scene for a projectile whose weapon is not in [member scenes_by_name].
@export var projectile_scene: PackedScene
## Maps a name to the [PackedScene] to use. A name is either a kind of entity, such as
## [code]flag[/code] or [code]pickup[/code], or a weapon whose projectiles use the scene.
@export var scenes_by_name: Dictionary = {}

# Each of these three dictionaries maps an object's id to the node that shows the object.
var _players: Dictionary = {}
var _entities: Dictionary = {}
var _projectiles: Dictionary = {}
# The room's settings under which the nodes were spawned. The client replaces them with each map.
var _rules: TickbackRules


# Registers the node with the client, which then calls _tickback_draw().
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_DRAWING.follow(self)


## Returns the node of the player with this [param id], or null if the player is not being shown.
func get_player_node(id: int) -> Node3D:
	var node: Node3D = _find_node(_players, id)
	return node if node and node.visible else null


## Returns the node of the entity with this [param id], or null if the entity is not being shown.
func get_entity_node(id: int) -> Node3D:
	return _find_node(_entities, id)


# Makes the nodes match the client's TickbackScene, which lists this frame's objects, and frees
# every node after a change of map or a close. The client calls this method after each update.
func _tickback_draw() -> void:
	if _rules != client.rules:
		_rules = client.rules
		for nodes_by_id: Dictionary in [_players, _entities, _projectiles]:
			_sync_nodes(nodes_by_id, [])
		if not client.player_left.is_connected(_on_player_left):
			client.player_left.connect(_on_player_left)
	var scene: TickbackScene = client.get_shown_scene()
	if not scene:
		return
	for id: int in _players:
		_set_shown(_find_node(_players, id), scene.get_player(id) != null)
	for body: TickbackBody in scene.players:
		_spawn_or_update(_players, body)
	_sync_nodes(_entities, scene.entities)
	_sync_nodes(_projectiles, scene.projectiles)


func _on_player_left(id: int, _code: String) -> void:
	_despawn(_players, id)


# Shows and resumes `node`, or hides and pauses `node`.
func _set_shown(node: Node3D, is_shown: bool) -> void:
	if node and node.visible != is_shown:
		node.visible = is_shown
		node.process_mode = PROCESS_MODE_INHERIT if is_shown else PROCESS_MODE_DISABLED


# Spawns or updates a node for each of `objects`, and despawns every other node in `nodes_by_id`.
func _sync_nodes(nodes_by_id: Dictionary, objects: Array) -> void:
	var stale_nodes: Dictionary = nodes_by_id.duplicate()
	for data: TickbackData in objects:
		stale_nodes.erase(data.id)
		_spawn_or_update(nodes_by_id, data)
	for id: int in stale_nodes:
		_despawn(nodes_by_id, id)


# Moves the node for the object `data`, after spawning the node if `nodes_by_id` lacks it.
func _spawn_or_update(nodes_by_id: Dictionary, data: TickbackData) -> void:
	# A handler of `spawned` or `despawned` may have left the room.
	if not client.rules:
		return
	var node: Node3D = _find_node(nodes_by_id, data.id)
	var is_new: bool = not node
	if is_new:
		node = _instantiate(data)
		nodes_by_id[data.id] = node
		add_child(node, true)
	node.global_transform = _get_transform_of(data).scaled_local(node.scale)
	if node.has_method(&"_tickback_update"):
		node.call(&"_tickback_update", data)
	if is_new:
		spawned.emit(node, data)


func _despawn(nodes_by_id: Dictionary, id: int) -> void:
	var node: Node3D = _find_node(nodes_by_id, id)
	nodes_by_id.erase(id)
	if node:
		despawned.emit(node)
		node.queue_free()


# Returns the node for `id`, or null if there is no such node or the game has freed the node.
func _find_node(nodes_by_id: Dictionary, id: int) -> Node3D:
	return nodes_by_id[id] if is_instance_valid(nodes_by_id.get(id)) else null


# Returns a new instance of the scene for the object `data`, or a placeholder if no usable scene is
# set.
func _instantiate(data: TickbackData) -> Node3D:
	var packed: PackedScene = player_scene
	if data is TickbackEntity:
		packed = scenes_by_name.get(_rules.entity_kinds[data.kind], entity_scene)
	elif data is TickbackProjectile:
		packed = scenes_by_name.get(_rules.weapons[data.weapon]["name"], projectile_scene)
	var node: Node = packed.instantiate() if packed else null
	if node and not node is Node3D:
		push_error("%s: the root of %s must be a Node3D" % [name, packed.resource_path])
		node.free()
		node = null
	return node if node else _PLACEHOLDER.new(data, _rules)


# Returns the world transform of the object `data`. A projectile points along its velocity.
func _get_transform_of(data: TickbackData) -> Transform3D:
	if not data is TickbackProjectile:
		return data.transform
	var direction: Vector3 = data.velocity.normalized() if data.velocity else Vector3.FORWARD
	var up: Vector3 = Vector3.UP if absf(direction.y) < 0.99 else Vector3.BACK
	return Transform3D(Basis.looking_at(direction, up), data.position)
