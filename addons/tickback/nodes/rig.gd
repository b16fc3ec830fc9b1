@icon("../icon.svg")
class_name TickbackRig
extends Camera3D
## A first-person player: it reads the keyboard, mouse and gamepad, fires, and is the camera.
##
## It fires before the client's update and moves after it, so a shot is judged against the picture
## that the player clicked on. Put the weapon's model under it. A spectator flies.
## [br][br]
## It adds these actions, each with [code]tickback_[/code] before it, unless the Input Map has them:
## forward, back, left, right, jump, crouch, sprint, dash, reload, fire, sights, next_weapon,
## previous_weapon, weapon_1 to weapon_8, look_up, look_down, look_left and look_right.

## The local player is alive after having been dead, or for the first time.
signal spawned

const _ACTIONS := preload("default_actions.gd")
const _DRAWN := preload("drawn.gd")
const _STEEPEST: float = PI / 2 - 0.001
const _FLYING_SPEED: float = 12.0
const _WEAPON_KEYS: int = 8

## Leave it empty if the tree has one client.
@export var client: TickbackClient
## Turn it off while a menu is open, or to set [member TickbackClient.controls] from a script.
@export var reads_input: bool = true:
	set(value):
		if reads_input and not value and is_instance_valid(client):
			client.controls.release()
		reads_input = value
		_trigger_is_held = false
## A click takes the mouse, and Escape gives it back. Turn it off to do that yourself.
@export var captures_mouse: bool = true
## Whether holding the trigger keeps firing.
@export var automatic: bool = true
## How far the view turns for each pixel that the mouse moves.
@export_range(0.01, 1, 0.01, "suffix:°") var mouse_sensitivity: float = 0.12
## How far the view turns in a second, with the stick right over.
@export_range(30, 720, 1, "suffix:°") var stick_sensitivity: float = 200.0
## Whether pushing forward looks down.
@export var invert_y: bool = false
## How much of the recoil moves the view. At 1, shots stay in the middle of the screen.
@export_range(0, 1, 0.05) var recoil_share: float = 1.0
## The magnification with the sights raised.
@export_range(1, 8, 0.1) var sights_zoom: float = 1.5

## The way that the player faces, as a rotation about Y.
var yaw: float = 0.0:
	set(value):
		yaw = wrapf(value, -PI, PI)
		_turn()
## How far up the player looks.
var pitch: float = 0.0:
	set(value):
		pitch = clampf(value, -_STEEPEST, _STEEPEST)
		_turn()

var _recoil: Vector2 = Vector2.ZERO
var _zoom: float = 1.0
var _was_alive: bool = false
var _trigger_is_held: bool = false


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_ACTIONS.add_missing()
		_DRAWN.follow(self)
		if yaw == 0.0:
			yaw = global_rotation.y


# With the mouse captured, a Control in the middle of the screen must not swallow its events.
func _input(event: InputEvent) -> void:
	if reads_input and event is InputEventMouse and _has_mouse():
		_handle(event)


func _unhandled_input(event: InputEvent) -> void:
	if not reads_input:
		return
	if captures_mouse and event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif not event is InputEventMouse:
		_handle(event)
	elif captures_mouse and event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


## Turns the player towards a point.
func aim_at(point: Vector3) -> void:
	var way: Vector3 = point - global_position
	yaw = atan2(-way.x, -way.z)
	pitch = atan2(way.y, Vector2(way.x, way.z).length())


## Fires along the view, or gives null if the weapon is not ready.
func fire() -> TickbackShot:
	if not is_instance_valid(client):
		return null
	_give_aim()
	return client.fire()


## The weapons that the local player has, by their places in [member TickbackRules.weapons].
func get_weapons() -> Array[int]:
	var carried: Array[int] = []
	for weapon: int in client.rules.weapons.size() if _is_playing() else 0:
		if client.get_ammunition(weapon):
			carried.append(weapon)
	return carried


func _is_playing() -> bool:
	return is_instance_valid(client) and client.scene != null


func _has_mouse() -> bool:
	return Input.mouse_mode == Input.MOUSE_MODE_CAPTURED


func _handle(event: InputEvent) -> void:
	if event is InputEventMouseMotion:
		# In the screen's pixels, however the viewport is stretched.
		var pixels: Vector2 = event.relative * get_viewport().get_final_transform().get_scale()
		_look(pixels * mouse_sensitivity)
	elif event.is_action_pressed(&"tickback_fire") and not _trigger_is_held:
		# At once, so that motion after the click does not move the shot.
		_trigger_is_held = true
		fire()
	elif event.is_action_released(&"tickback_fire"):
		_trigger_is_held = false
	elif event.is_pressed():
		_choose_weapon(event)


func _look(degrees: Vector2) -> void:
	yaw -= deg_to_rad(degrees.x) / _zoom
	pitch += deg_to_rad(degrees.y if invert_y else -degrees.y) / _zoom


func _choose_weapon(event: InputEvent) -> void:
	var carried: Array[int] = get_weapons()
	if carried.is_empty():
		return
	var step: int = int(event.is_action_pressed(&"tickback_next_weapon"))
	step -= int(event.is_action_pressed(&"tickback_previous_weapon"))
	if step:
		var place: int = carried.find(client.controls.weapon) + step
		client.controls.weapon = carried[posmod(place, carried.size())]
	for place: int in mini(carried.size(), _WEAPON_KEYS):
		if event.is_action_pressed("tickback_weapon_%d" % (place + 1)):
			client.controls.weapon = carried[place]


func _tickback_control() -> void:
	if reads_input and can_process():
		_read_input(get_process_delta_time())
	elif reads_input:
		client.controls.release()
	_give_aim()


func _read_input(delta: float) -> void:
	_look(_stick("tickback_look_", "up", "down") * stick_sensitivity * delta)
	var walk: Vector2 = _stick("tickback_", "forward", "back")
	client.controls.walk = Vector3(walk.x, 0, walk.y).rotated(Vector3.UP, yaw)
	for button: String in ["jump", "crouch", "sprint", "dash", "reload", "sights"]:
		var action: String = "tickback_" + button
		var is_down: bool = Input.is_action_pressed(action) or Input.is_action_just_pressed(action)
		client.controls.set(button, is_down)
	if client.scene and not client.scene.me:
		global_position += global_basis * Vector3(walk.x, 0, walk.y) * _FLYING_SPEED * delta
	_trigger_is_held = _trigger_is_held and Input.is_action_pressed(&"tickback_fire")
	if automatic and _trigger_is_held:
		fire()


func _stick(prefix: String, up: String, down: String) -> Vector2:
	return Input.get_vector(prefix + "left", prefix + "right", prefix + up, prefix + down)


func _give_aim() -> void:
	client.controls.yaw = yaw
	client.controls.pitch = pitch


func _tickback_draw() -> void:
	var me: TickbackMe = client.scene.me if client.scene else null
	_recoil = me.recoil * recoil_share if me else Vector2.ZERO
	_set_zoom(lerpf(1.0, sights_zoom, me.sights) if me else 1.0)
	if client.killcam_frame:
		global_transform = client.killcam_frame.camera
	elif me:
		global_position = me.eye + me.offset
		_turn()
	if me or client.status == TickbackConnection.Status.CLOSED:
		_set_alive(me and me.health > 0)


func _set_alive(is_alive: bool) -> void:
	var has_spawned: bool = is_alive and not _was_alive
	_was_alive = is_alive
	if has_spawned:
		if not client.get_ammunition(client.controls.weapon):
			client.controls.weapon = client.scene.me.weapon
		spawned.emit()


# It changes the field of view by a ratio, so that a script can set its own at any time.
func _set_zoom(zoom: float) -> void:
	if zoom != _zoom:
		fov = rad_to_deg(2 * atan(tan(deg_to_rad(fov) / 2) * _zoom / zoom))
		_zoom = zoom


func _turn() -> void:
	if is_inside_tree():
		global_basis = Basis.from_euler(Vector3(pitch + _recoil.y, yaw + _recoil.x, 0))
