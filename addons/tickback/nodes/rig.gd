@icon("../icon.svg")
class_name TickbackRig
extends Camera3D
## A first-person camera that controls the local player with the keyboard, mouse and gamepad.
##
## The rig fires before the [TickbackClient]'s update and moves after the update, so a shot is
## judged against the picture that the player clicked on. Put the weapon's model under the rig. For
## a spectator, the rig is a free-flying camera. [br][br] The rig adds these input actions, each
## with the prefix [code]tickback_[/code], unless the Input Map already defines them: forward, back,
## left, right, jump, crouch, sprint, dash, reload, fire, sights, next_weapon, previous_weapon,
## weapon_1 to weapon_8, look_up, look_down, look_left and look_right.

## Emitted when the local player spawns for the first time, and after each respawn.
signal spawned

const _ACTIONS := preload("default_actions.gd")
const _DRAWING := preload("drawing.gd")
const _MAX_PITCH: float = PI / 2 - 0.001
# The speed of a spectator's camera, in metres per second.
const _SPECTATOR_SPEED: float = 12.0
const _WEAPON_KEY_COUNT: int = 8

## The client that the rig controls. Leave this empty if the tree has only one client.
@export var client: TickbackClient
## Whether the rig reads input. Turn this off while a menu is open, or to set
## [member TickbackClient.controls] from a script. The rig still sets the aim, from [member yaw] and
## [member pitch].
@export var reads_input: bool = true:
	set(value):
		if reads_input and not value and is_instance_valid(client):
			client.controls.release()
		reads_input = value
		_is_trigger_held = false
## Whether a click captures the mouse and Escape releases the mouse. Turn this off to manage
## [member Input.mouse_mode] yourself.
@export var captures_mouse: bool = true
## Whether the weapon keeps firing while the trigger is held.
@export var automatic: bool = true
## The angle that the view turns for each pixel that the mouse moves.
@export_range(0.01, 1, 0.01, "suffix:°") var mouse_sensitivity: float = 0.12
## The angle that the view turns in one second with the stick pushed all the way.
@export_range(30, 720, 1, "suffix:°") var stick_sensitivity: float = 200.0
## Whether pushing the mouse or the stick forward looks down.
@export var invert_y: bool = false
## The fraction of the weapon's recoil that moves the camera. At 1, shots stay in the centre of the
## screen.
@export_range(0, 1, 0.05) var recoil_share: float = 1.0
## The magnification while the player aims down the sights.
@export_range(1, 8, 0.1) var sights_zoom: float = 1.5

## The direction that the player faces, as a rotation about Y in radians.
var yaw: float = 0.0:
	set(value):
		yaw = wrapf(value, -PI, PI)
		_apply_rotation()
## The angle above the horizon at which the player looks, in radians.
var pitch: float = 0.0:
	set(value):
		pitch = clampf(value, -_MAX_PITCH, _MAX_PITCH)
		_apply_rotation()

# The yaw (X) and pitch (Y) that recoil adds to the camera, in radians.
var _recoil: Vector2 = Vector2.ZERO
# The magnification that is currently applied to `fov`.
var _zoom: float = 1.0
var _was_alive: bool = false
var _is_trigger_held: bool = false


# Adds the default input actions, registers with the client for _tickback_control() and
# _tickback_draw(), and takes the starting yaw from the node's rotation.
func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_TREE:
		_ACTIONS.add_missing()
		_DRAWING.follow(self)
		if yaw == 0.0:
			yaw = global_rotation.y


# Handles the captured mouse before the GUI does, so that a Control in the centre of the screen
# cannot swallow the mouse's events.
func _input(event: InputEvent) -> void:
	if reads_input and event is InputEventMouse and _is_mouse_captured():
		_handle_event(event)


# Captures and releases the mouse, and handles keyboard and gamepad events.
func _unhandled_input(event: InputEvent) -> void:
	if not reads_input:
		return
	if captures_mouse and event.is_action_pressed(&"ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif not event is InputEventMouse:
		_handle_event(event)
	elif captures_mouse and event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


## Turns the player to look at [param point], which is in world coordinates.
func aim_at(point: Vector3) -> void:
	var direction: Vector3 = point - global_position
	yaw = atan2(-direction.x, -direction.z)
	pitch = atan2(direction.y, Vector2(direction.x, direction.z).length())


## Fires along the rig's aim and returns the shot, or returns null if the weapon is not ready.
func fire() -> TickbackShot:
	if not is_instance_valid(client):
		return null
	_copy_aim_to_controls()
	return client.fire()


## Returns the weapons that the local player carries, as indices into
## [member TickbackRules.weapons].
func get_weapons() -> Array[int]:
	var carried: Array[int] = []
	if not _is_playing():
		return carried
	for weapon: int in client.rules.weapons.size():
		if client.get_ammunition(weapon):
			carried.append(weapon)
	return carried


# Returns whether the rig has a client that is in a room and has a frame of the game to draw.
func _is_playing() -> bool:
	return is_instance_valid(client) and client.scene != null


func _is_mouse_captured() -> bool:
	return Input.mouse_mode == Input.MOUSE_MODE_CAPTURED


# Turns the view, fires or switches weapon in response to `event`.
func _handle_event(event: InputEvent) -> void:
	if event is InputEventMouseMotion:
		# Convert to screen pixels, so that stretching the viewport does not change the sensitivity.
		var pixels: Vector2 = event.relative * get_viewport().get_final_transform().get_scale()
		_turn_view(pixels * mouse_sensitivity)
	elif event.is_action_pressed(&"tickback_fire") and not _is_trigger_held:
		# Fire immediately, so that mouse motion after the click does not move the shot.
		_is_trigger_held = true
		fire()
	elif event.is_action_released(&"tickback_fire"):
		_is_trigger_held = false
	elif event.is_pressed():
		_choose_weapon(event)


# Turns the view right by `degrees.x` and down by `degrees.y`. The view turns less when zoomed in.
func _turn_view(degrees: Vector2) -> void:
	yaw -= deg_to_rad(degrees.x) / _zoom
	pitch += deg_to_rad(degrees.y if invert_y else -degrees.y) / _zoom


# Switches weapon if `event` is the action for the next, the previous or a numbered weapon.
func _choose_weapon(event: InputEvent) -> void:
	var carried: Array[int] = get_weapons()
	if carried.is_empty():
		return
	var step: int = int(event.is_action_pressed(&"tickback_next_weapon"))
	step -= int(event.is_action_pressed(&"tickback_previous_weapon"))
	if step:
		var slot: int = carried.find(client.controls.weapon) + step
		client.controls.weapon = carried[posmod(slot, carried.size())]
	for slot: int in mini(carried.size(), _WEAPON_KEY_COUNT):
		if event.is_action_pressed("tickback_weapon_%d" % (slot + 1)):
			client.controls.weapon = carried[slot]


# Writes this frame's input to the client's controls. The client calls this before each update.
func _tickback_control() -> void:
	if reads_input and can_process():
		_poll_input(get_process_delta_time())
	elif reads_input:
		client.controls.release()
	_copy_aim_to_controls()


# Reads the sticks and the held buttons, flies a spectator's camera, and repeats automatic fire.
# `delta` is the frame's duration in seconds.
func _poll_input(delta: float) -> void:
	_turn_view(_read_direction("tickback_look_", "up", "down") * stick_sensitivity * delta)
	var walk: Vector2 = _read_direction("tickback_", "forward", "back")
	client.controls.walk = Vector3(walk.x, 0, walk.y).rotated(Vector3.UP, yaw)
	for button: String in ["jump", "crouch", "sprint", "dash", "reload", "sights"]:
		var action: String = "tickback_" + button
		var is_down: bool = Input.is_action_pressed(action) or Input.is_action_just_pressed(action)
		client.controls.set(button, is_down)
	if client.scene and not client.scene.me:
		global_position += global_basis * Vector3(walk.x, 0, walk.y) * _SPECTATOR_SPEED * delta
	_is_trigger_held = _is_trigger_held and Input.is_action_pressed(&"tickback_fire")
	if automatic and _is_trigger_held:
		fire()


# Returns the vector made by four input actions, whose names are `prefix` followed by "left",
# "right", `up` and `down`.
func _read_direction(prefix: String, up: String, down: String) -> Vector2:
	return Input.get_vector(prefix + "left", prefix + "right", prefix + up, prefix + down)


func _copy_aim_to_controls() -> void:
	client.controls.yaw = yaw
	client.controls.pitch = pitch


# Turns the view to match the client's controls. The client calls this when a spawn has turned them.
func _tickback_take_aim() -> void:
	yaw = client.controls.yaw
	pitch = client.controls.pitch


# Moves the camera to the player's eye, or to the killer's eye during a killcam replay. The client
# calls this method after each update.
func _tickback_draw() -> void:
	var me: TickbackMe = client.scene.me if client.scene else null
	_recoil = me.recoil * recoil_share if me else Vector2.ZERO
	_set_zoom(lerpf(1.0, sights_zoom, me.sights) if me else 1.0)
	if client.killcam_frame:
		global_transform = client.killcam_frame.camera
	elif me:
		global_position = me.eye + me.offset
		_apply_rotation()
	if me or client.status == TickbackConnection.Status.CLOSED:
		_set_alive(me and me.health > 0)


# Records whether the player is alive. On a spawn, emits `spawned`, and selects the weapon in hand
# if the player does not carry the selected weapon.
func _set_alive(is_alive: bool) -> void:
	var has_spawned: bool = is_alive and not _was_alive
	_was_alive = is_alive
	if has_spawned:
		if not client.get_ammunition(client.controls.weapon):
			client.controls.weapon = client.scene.me.weapon
		spawned.emit()


# Changes the magnification to `zoom`. The field of view is scaled by the ratio of the old zoom to
# the new, so a game's script can set `fov` at any time.
func _set_zoom(zoom: float) -> void:
	if zoom != _zoom:
		fov = rad_to_deg(2 * atan(tan(deg_to_rad(fov) / 2) * _zoom / zoom))
		_zoom = zoom


# Rotates the camera to match the yaw, the pitch and the recoil.
func _apply_rotation() -> void:
	if is_inside_tree():
		global_basis = Basis.from_euler(Vector3(pitch + _recoil.y, yaw + _recoil.x, 0))
